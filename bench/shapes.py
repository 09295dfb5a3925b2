"""Time the scorer on awkward shapes at two sizes, to show anything that grows faster than its job."""

import random
import time
from collections.abc import Callable
from typing import Any

import doceval

Rows = list[dict[str, Any]]
rng = random.Random(1)


def spoiled(rows: Rows) -> Rows:
    """A shuffled copy with 5% of rows dropped and 8% of cells taken from other rows."""

    def cell(key: str, value: Any) -> Any:
        return spoiled(value) if isinstance(value, list) else rng.choice(rows)[key] if rng.random() < 0.08 else value

    kept = [{key: cell(key, value) for key, value in row.items()} for row in rows if rng.random() > 0.05]
    return rng.sample(kept, len(kept))


def items(size: int) -> Rows:
    return [
        {"sku": f"S-{rng.randrange(10**8)}", "name": f"part {rng.random()}", "amount": rng.randrange(10**6) / 100}
        | {"quantity": rng.randint(1, 9), "unit": "pcs"}
        for _ in range(size)
    ]


def alike(size: int) -> Rows:
    return [{f"c{column}": rng.choice("abc") for column in range(8)} for _ in range(size)]


def chinese(size: int) -> Rows:
    def words() -> str:
        return "".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(8))

    return [{"名称": words(), "规格": words(), "金额": f"{rng.randrange(10**4)}.5万元"} for _ in range(size)]


def nested(size: int) -> Rows:
    return [{"order": f"O-{number}", "status": "open", "lines": items(10)} for number in range(size // 10)]


def table(make: Callable[[int], Rows], **rule: Any) -> Callable[[int], Callable[[], object]]:
    def prepare(size: int) -> Callable[[], object]:
        rows = make(size)
        output = spoiled(rows)
        return lambda: doceval.score({"t": rows}, {"t": output}, {"fields": [rule]} if rule else None).fields

    return prepare


def reply(piece: str) -> Callable[[int], Callable[[], object]]:
    return lambda size: lambda: doceval.parse_answer(piece * (100 * size // len(piece)) + '{"a": 1}')


SHAPES = {
    "line items": table(items),
    "near-identical rows": table(alike),
    "Chinese rows": table(chinese),
    "tables inside tables": table(nested),
    "a tolerance": table(items, name="t[].amount", type="number", tolerance=0.5),
    "a similarity": table(items, name="t[].name", similarity=0.9),
    "a key column": table(items, name="t", key="sku"),
    "a reply of prose, 100 characters a row": reply("The total {see above} is unclear. "),
    "a reply of broken objects, 100 characters a row": reply('{"a": x} '),
}

if __name__ == "__main__":
    print("| Shape | 1,000 rows | 10,000 rows |\n|---|---|---|")
    for name, prepare in SHAPES.items():
        prepare(200)()
        cells = []
        for work in map(prepare, (1000, 10_000)):
            started = time.perf_counter()
            work()
            cells.append(f"{time.perf_counter() - started:.3f} s")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
