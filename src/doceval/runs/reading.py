"""Take the object to score out of an answer, whether that is an object, a list or a reply's text."""

from doceval.core.rules import fold_name
from doceval.core.units import REPLY_KEY, Object, Output
from doceval.outputs.parsers import Parser, parse_with
from doceval.outputs.replies import parse_json_object, parse_json_or_list
from doceval.scoring.columns import flatten
from doceval.scoring.matching import Matcher

# What a row of saved replies may have beside the reply.
_BOOKKEEPING = {
    REPLY_KEY, "id", "model", "prompt_id", "repeat", "adapter", "latency_s", "cost_usd", "input_units", "output_units",
}  # fmt: skip


def read_output(
    matcher: Matcher, label: Object, response: str | Output, parser: Parser | None
) -> tuple[Object | None, str]:
    """Return the object and "", or None and the reason."""
    if isinstance(response, dict):
        if REPLY_KEY not in response or not _holds_reply(response, label):
            return response, ""
        if not (response := response[REPLY_KEY]) and response != []:
            return None, "the reply is empty"
    output: Output | None
    if not isinstance(response, str):
        output, problem = response, ""
    elif parser:
        output, problem = parse_with(parser, response)
    else:
        output, problem = parse_json_object(response)
        if output is None and _only_list(matcher, label) is not None:
            output, problem = parse_json_or_list(response)
    if not isinstance(output, list):
        return output, problem
    key = _only_list(matcher, label)
    return (None, "the answer is a list, not a dict") if key is None else (_under(label, key, output), "")


def _holds_reply(row: Object, label: Object) -> bool:
    """Whether a prediction's `response` is the model's raw reply, as against a field of that name."""
    fields = {fold_name(key).partition(".")[0] for key in label}
    is_raw = row[REPLY_KEY] is None or type(row[REPLY_KEY]) in (str, list)
    return is_raw and row.keys() <= _BOOKKEEPING and fields.isdisjoint(row)


def _only_list(matcher: Matcher, label: Object) -> str | None:
    """The label's one field, if that is a list. A table's cell holds its list as text."""
    if len(fields := flatten(label)) != 1:
        return None
    ((key, value),) = fields.items()
    is_cell = type(value) is str and value.startswith("[") and value.endswith("]")
    return key if type(value) is list or is_cell or matcher.columns[key].rule.is_list else None


def _under(label: Object, key: str, items: Output) -> Object:
    """The list, nested as the label's is."""
    if key in label:
        return {key: items}
    ((head, inner),) = label.items()
    return {head: _under(inner, key.removeprefix(f"{head}."), items)}
