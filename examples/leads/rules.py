"""Read a sales enquiry with regular expressions: no key, no cost, and real mistakes.

The rules know only English, trust the From header, and take any email for an enquiry unless it was sent by a machine.
"""

import email
import email.policy
import email.utils
import re
from typing import Any

ORDER = r"\b(\d[\d,]*) (?:x )?((?:[a-z-]+ ){0,3}?(?:boxes|cartons|mailers|bags|tubes|trays))"
DATE = r"(\d{4}-\d\d-\d\d|\d\d? [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d\d?, \d{4})"


def extract(doc_bytes: bytes, filepath: str) -> dict[str, Any]:
    message = email.message_from_bytes(doc_bytes, policy=email.policy.default)
    if message["Auto-Submitted"] == "auto-replied":
        return {}
    body = message.get_body(("plain", "html"))
    text = body.get_content() if body else ""

    def find(pattern: str, group: int = 1) -> str | None:
        match = re.search(pattern, text, re.MULTILINE)
        return match[group].strip() if match else None

    # In a forwarded email, the buyer is the quoted sender.
    name, address = email.utils.parseaddr(find(r"^From: (.+)") or message.get("From", ""))
    return {
        "company": find(r"^Company: (.+)") or find(r"((?:[A-Z][\w&]* )+(?:Ltd|LLC|Inc\.|GmbH|S\.r\.l\.))"),
        "contact_name": find(r"^(?:Name|Contact): (.+)") or name or None,
        "email": find(r"^Email: (\S+)") or address or None,
        "phone": find(r"(\+\d[\d ()-]{7,}\d)"),
        "product": find(r"^Product: (.+)") or find(ORDER, 2),
        "quantity": find(r"^Quantity: ([\d,]+)") or find(ORDER),
        "target_date": find(rf"\b(?:by|before):?\s{DATE}"),
        "budget": find(r"[$£€] ?(\d(?:[\d,.]*\d)?)"),
    }
