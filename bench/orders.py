"""Write purchase orders in prose, their labels as CSV, and two systems' outputs: orders.py SIZE FOLDER.

They are unlike the inputs of workloads.py: each has a table, texts that are not ASCII, and a confidence for each value.
"""

import csv
import datetime
import json
import random
import sys
from pathlib import Path

BUYERS = ["Müller & Söhne GmbH", "Café São João", "北京华远贸易有限公司", "O'Neill Bros. Ltd", "Nørrebro Cykler ApS"]
GOODS = ["M8 hex bolt", "pine shelf, 80 cm", "LED strip (5 m)", "cable tie", "hinge, brass", "wood glue 500 ml"]
TERMS = "Goods remain our property until they are paid for in full. Claims must reach us within 14 days. " * 6
# As a function and as two models: each gives the saved output of a system for the document's number.
SYSTEMS = """
import json, re

saved = {name: [json.loads(line) for line in open(f"{name}.jsonl")] for name in ("good", "poor")}


def output(name, text):
    row = saved[name][int(re.search(r"PO/(\\d+)", text)[1])]
    return {key: value for key, value in row.items() if key != "filename"}


def extract(data, path):
    return output("good", data.decode())


def reply(request):
    return output(request.model, request.prompt)
"""


def order(source: random.Random, number: int) -> dict:
    lines = [
        {"item": item, "quantity": source.randint(1, 500), "price": source.randrange(50, 90_000) / 100}
        for item in source.sample(GOODS, source.randint(1, 4))
    ]
    return {
        "buyer": source.choice(BUYERS),
        "order": f"PO/{number:06}",
        "date": (datetime.date(2022, 1, 1) + datetime.timedelta(source.randrange(1500))).isoformat(),
        "total": round(sum(line["quantity"] * line["price"] for line in lines), 2),
        "lines": lines,
    }


def text(label: dict) -> str:
    rows = "".join(f"{line['item']:<24}{line['quantity']:>6}{line['price']:>12,.2f}\n" for line in label["lines"])
    day = datetime.date.fromisoformat(label["date"])
    heading = f"{label['buyer']}\nOrder {label['order']} of {day:%d %B %Y}"
    return f"{heading}\n\n{rows}\nTotal: €{label['total']:,.2f}\n\n{TERMS}"


def output(source: random.Random, label: dict, error_rate: float) -> dict:
    other, given = order(source, source.randrange(10**6)), {}
    for key, value in label.items():
        is_wrong = source.random() < error_rate
        confidence = round(source.uniform(0.3, 0.9) if is_wrong else source.uniform(0.7, 1), 3)
        given[key] = {"value": other[key] if is_wrong else value, "confidence": confidence}
    return given


def main(size: int, folder: Path) -> None:
    source = random.Random(7)
    (folder / "docs").mkdir(parents=True)
    labels = [order(source, number) for number in range(size)]
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["filename", *labels[0]])
        writer.writeheader()
        for number, label in enumerate(labels):
            (folder / f"docs/order{number}.txt").write_text(text(label), "utf-8")
            writer.writerow(label | {"filename": f"order{number}.txt", "lines": json.dumps(label["lines"])})
    for name, error_rate in (("good", 0.05), ("poor", 0.15)):
        rows = ({"filename": f"order{at}"} | output(source, label, error_rate) for at, label in enumerate(labels))
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "systems.py").write_text(SYSTEMS)
    (folder / "models.json").write_text(json.dumps({"models": ["good", "poor"]}))
    (folder / "truth.json").write_text("{}")


main(int(sys.argv[1]), Path(sys.argv[2]))
