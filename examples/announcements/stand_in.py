"""A stand-in for a model: a prompt on stdin, an answer on stdout. It applies a few rules and makes real mistakes."""

import json
import re
import sys
from collections.abc import Callable
from decimal import Decimal
from typing import Any

UNITS = {"元": 1, "万元": 10_000, "亿元": 100_000_000}
EVENTS = {
    "回购": "股份回购",
    "担保": "对外担保",
    "合同": "重大合同",
    "收购": "资产收购",
    "辞职": "人事变动",
    "补助": "政府补助",
    "投资": "对外投资",
    "诉讼": "诉讼",
}


def answer(text: str) -> dict[str, Any]:
    def field(pattern: str, value: Callable[[re.Match[str]], Any] = lambda match: match[0]) -> dict[str, Any]:
        """The first match gives both the value and the quote."""
        if match := re.search(pattern, text):
            return {"value": value(match), "status": "stated", "evidence": [match[0]]}
        return {"value": "not_stated", "status": "not_stated", "evidence": []}

    return {
        "company": field(r"\w+?股份有限公司"),
        "event_type": field("|".join(EVENTS), lambda match: EVENTS[match[0]]),
        "announcement_date": field(r"\d{4}年\d+月\d+日$"),
        "amount_yuan": field(r"(\d[\d,.]*)([万亿]?元)", to_yuan),
        "counterparties": field(r"[与向](\w+?有限公司)", lambda match: [match[1]]),
        "needs_shareholder_approval": field("(尚|无)需提交股东会审议", lambda match: match[1] == "尚"),
    }


def to_yuan(match: re.Match[str]) -> float:
    return float(Decimal(match[1].replace(",", "")) * UNITS[match[2]])


def main() -> None:
    # Bytes, because the text streams' encoding depends on the platform.
    announcement = re.search("<公告>(.*)</公告>", sys.stdin.buffer.read().decode(), re.DOTALL)
    if not announcement:
        sys.exit("The prompt must put the announcement between the same tags as the example prompts.")
    reply = json.dumps({"fields": answer(announcement[1].strip())}, ensure_ascii=False)
    sys.stdout.buffer.write(f"{reply}\n".encode())


if __name__ == "__main__":
    main()
