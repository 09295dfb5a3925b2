"""Read an invoice with regular expressions: no key, no cost, and real mistakes.

`extract_v1` is a first attempt that knows only American English. `extract` adds German and French captions and
European spellings. It is better overall, yet gets a few values wrong that the first attempt had right.
"""

import re
import threading
from typing import Any

import pypdfium2

PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe
CURRENCIES = {"$": "USD", "£": "GBP", "€": "EUR", "CHF": "CHF"}
ENGLISH_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTHS = ("jan", "f[eé]", "m[aä]r", "a[pv]r", "ma[yi]", "jui?n", "jui?l", "au|ao", "sep", "o[ck]t", "nov", "d[eé]")
US_AMOUNT = r"\d[\d,]*\.\d\d"
AMOUNT = r"\d{1,3}(?:[,.' ]\d{3})*[.,]\d\d"


def extract_v1(doc_bytes: bytes, filepath: str) -> dict[str, Any]:
    text = read_text(doc_bytes)

    def amount(caption: str) -> float | None:
        return to_number(find(rf"^{caption} \D*({US_AMOUNT})$", text))

    return {
        "vendor": find(r"^(.+)", text),
        "document_number": find(r"^(?:Invoice|Receipt) No\.:? +(\S+)", text),
        "date": to_date(find(r"^Date:? +(.+)", text), ENGLISH_MONTHS, day_first=False),
        "ship_mode": find(r"^Ship Mode:? +(.+)", text),
        "order_id": find(r"^Order ID:? +(\S+)", text),
        "currency": find_currency(text),
        "subtotal": amount("Subtotal"),
        "discount": amount("Discount"),
        "shipping": amount("Shipping"),
        "total": amount("Total"),
        "items": find_items(text, US_AMOUNT),
    }


def extract(doc_bytes: bytes, filepath: str) -> dict[str, Any]:
    text = read_text(doc_bytes)
    currency = find_currency(text)
    title = "(?:Invoice|Receipt|Credit Note|Rechnung|Quittung|Facture)"

    def amount(captions: str) -> float | None:
        # The figure to pay tends to come last.
        found = re.findall(rf"^(?:{captions}) \D*({AMOUNT})\D{{0,2}}$", text, re.MULTILINE | re.IGNORECASE)
        return to_number(found[-1]) if found else None

    return {
        "vendor": find(rf"^(?!{title}$)([^·\n]+)", text),
        "document_number": find(rf"^{title} (?:No\.|Nr\.|n°):? +(\S+)", text),
        "date": to_date(find(r"^(?:Date|Datum):? +(.+)", text), MONTHS, day_first=currency != "USD"),
        "ship_mode": find(r"^(?:Ship Mode|Versandart|Expédition):? +(.+)", text),
        "order_id": find(r"^(?:Order ID|Bestellnummer|Commande):? +(\S+)", text),
        "currency": currency,
        "subtotal": amount("Subtotal|Zwischensumme|Sous-total"),
        "discount": amount("Discount|Rabatt|Remise"),
        "shipping": amount("Shipping|Versandkosten|Frais de port"),
        "total": amount("Total|Balance Due|Gesamtbetrag|Net à payer"),
        "items": find_items(text, AMOUNT),
    }


def read_text(doc_bytes: bytes) -> str:
    with PDFIUM_LOCK, pypdfium2.PdfDocument(doc_bytes) as pdf:
        return "\n".join(line for page in pdf for line in page.get_textpage().get_text_range().splitlines())


def find(pattern: str, text: str) -> str | None:
    match = re.search(pattern, text, re.MULTILINE | re.IGNORECASE)
    return match[1].strip() if match else None


def find_currency(text: str) -> str | None:
    return next((code for sign, code in CURRENCIES.items() if sign in text), None)


def find_items(text: str, amount: str) -> list[dict[str, Any]]:
    return [
        {"description": name, "quantity": int(count), "unit_price": to_number(price), "amount": to_number(total)}
        for name, count, price, total in re.findall(rf"^(.+) (\d+) -?({amount}) -?({amount})$", text, re.MULTILINE)
    ]


def to_number(text: str | None) -> float | None:
    """Amounts always have two decimals, so the digits alone give the cents."""
    return int(re.sub(r"\D", "", text)) / 100 if text else None


def to_date(text: str | None, months: tuple[str, ...], *, day_first: bool) -> str | None:
    """The ISO date, or the text as it was found if these rules can't read it."""
    if text is None:
        return None
    if match := re.fullmatch(r"(\d\d)[./](\d\d)[./](\d{4})", text):
        day, month = (match[1], match[2]) if day_first else (match[2], match[1])
        return f"{match[3]}-{month}-{day}"
    if match := re.search(r"(\d\d?)\D+(\d{4})", text):
        for number, name in enumerate(months, 1):
            if re.search(rf"\b(?:{name})", text, re.IGNORECASE):
                return f"{match[2]}-{number:02}-{int(match[1]):02}"
    return text
