// All of a view's state is in its address: #/values?run=1&tag=failed.

const MANY = new Set(["runs", "tag"]);

export function query(state) {
  const pairs = Object.entries(state).flatMap(([name, given]) => [given].flat().map((one) => [name, one]));
  return new URLSearchParams(pairs.filter(([, one]) => one)).toString();
}

export const address = ({ view, ...state }) => `#/${view}?${query(state)}`;

export function current() {
  const [, view, rest] = location.hash.match(/^#\/(\w*)\??(.*)$/s) ?? [];
  const found = new URLSearchParams(rest);
  const state = { view, runs: [], tag: [] };
  for (const name of found.keys()) state[name] = MANY.has(name) ? found.getAll(name) : found.get(name);
  return state;
}

export function go(state) {
  location.hash = address(state);
}

// For a change within a view, which Back should not have to step through.
export function amend(state, change) {
  Object.assign(state, change);
  history.replaceState(history.state, "", address(state));
}

// The address of a figure's link, for the run in view.
export const linked = ({ runs, run, base }, { list, tags }) =>
  address({ view: list, runs, run, base: list === "changes" && base, tag: tags });
