"""Make the invented invoices and their labels: python examples/invoices/make_documents.py

Both come from the same values, so the labels are right by construction. Every run writes the same bytes.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from reportlab.lib.pagesizes import A4, LETTER
from reportlab.pdfgen.canvas import Canvas

LEFT, RIGHT = 56, 540
INK, GREY, PALE, BLUE, WHITE = "#1c1c1c", "#666666", "#eef1f5", "#1f4e79", "#ffffff"

# Each printed term in English, German, French and Italian.
LANGUAGES = ("en", "de", "fr", "it")
WORDS = {
    "invoice": ("Invoice", "Rechnung", "Facture", "Fattura"),
    "credit_note": ("Credit Note", "Gutschrift", "Avoir", "Nota di credito"),
    "receipt": ("Receipt", "Quittung", "Reçu", "Ricevuta"),
    "no": ("No.", "Nr.", "n°", "n."),
    "date": ("Date", "Datum", "Date", "Data"),
    "due": ("Due Date", "Zahlbar bis", "Échéance", "Scadenza"),
    "order": ("Order ID", "Bestellnummer", "Commande", "Vs. ordine"),
    "ship_mode": ("Ship Mode", "Versandart", "Expédition", "Spedizione"),
    "description": ("Description", "Bezeichnung", "Désignation", "Descrizione"),
    "quantity": ("Qty", "Menge", "Qté", "Q.tà"),
    "price": ("Unit Price", "Einzelpreis", "Prix unitaire", "Prezzo"),
    "amount": ("Amount", "Betrag", "Montant", "Importo"),
    "subtotal": ("Subtotal", "Zwischensumme", "Sous-total", "Totale merce"),
    "discount": ("Discount", "Rabatt", "Remise", "Sconto"),
    "shipping": ("Shipping", "Versandkosten", "Frais de port", "Trasporto"),
    "tax": ("Tax", "MwSt.", "TVA", "IVA"),
    "total": ("Total", "Gesamtbetrag", "Total TTC", "Totale documento"),
    "deposit": ("Deposit Paid", "Anzahlung", "Acompte versé", "Acconto"),
    "balance": ("Balance Due", "Restbetrag", "Net à payer", "Netto a pagare"),
    "thanks": ("Thank you for your business.", "Vielen Dank.", "Merci de votre confiance.", "Grazie."),
}
MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
}
SYMBOLS = {"USD": "$", "CAD": "$", "GBP": "£", "EUR": "€", "CHF": "CHF"}


@dataclass(frozen=True)
class Locale:
    name: str
    currency: str
    marks: str  # grouping, then decimal
    money: str
    short_date: str
    long_date: str
    tax_percent: str
    customer: str


US = Locale("en_US", "USD", ",.", "{sign}{n}", "%m/%d/%Y", "{m} {d}, {y}", "6", "Wrenfield Studios, Dayton, OH 45402")
CA = Locale("en_CA", "CAD", ",.", "{sign}{n}", "%Y-%m-%d", "{m} {d}, {y}", "13", "Loonpoint Lodge, Barrie, ON")
UK = Locale("en_GB", "GBP", ",.", "{sign}{n}", "%d/%m/%Y", "{d} {m} {y}", "20", "Ashgrove Joinery, York YO1 7HH")
DE = Locale("de_DE", "EUR", ".,", "{n} {sign}", "%d.%m.%Y", "{d}. {m} {y}", "19", "Werkstatt Ahlbeck, 34117 Kassel")
CH = Locale("de_CH", "CHF", "'.", "{sign} {n}", "%d.%m.%Y", "{d}. {m} {y}", "8.1", "Hotel Arvenblick, 7000 Chur")
FR = Locale("fr_FR", "EUR", " ,", "{n} {sign}", "%d/%m/%Y", "{d} {m} {y}", "20", "Maison Verdelot, 44000 Nantes")
IT = Locale("it_IT", "EUR", ".,", "{sign} {n}", "%d/%m/%Y", "{d} {m} {y}", "22", "Osteria del Faggio, 43121 Parma")


@dataclass(frozen=True)
class Invoice:
    layout: Callable[["Page"], None]
    locale: Locale
    difficulty: str
    vendor: str
    address: str
    number: str
    date: str
    items: Sequence[tuple[str, int, str]] = ()  # description, quantity, unit price
    service: tuple[str, str] | None = None  # a sentence and a fee, in place of a table
    order: str | None = None
    ship_mode: str | None = None
    shipping: str | None = None
    discount: str | None = None
    deposit: str | None = None
    currency: str | None = None  # when it is not the locale's
    doc_type: str = "invoice"


def label_of(invoice: Invoice) -> dict[str, Any]:
    items = [
        {"description": text, "quantity": quantity, "unit_price": Decimal(price), "amount": quantity * Decimal(price)}
        for text, quantity, price in invoice.items
    ]
    subtotal = Decimal(invoice.service[1]) if invoice.service else sum(item["amount"] for item in items)
    net = subtotal - Decimal(invoice.discount or 0) + Decimal(invoice.shipping or 0)
    total = net * (1 + Decimal(invoice.locale.tax_percent) / 100)
    return {
        "vendor": invoice.vendor,
        "document_number": invoice.number,
        "date": invoice.date,
        "ship_mode": invoice.ship_mode,
        "order_id": invoice.order,
        "currency": invoice.currency or invoice.locale.currency,
        "subtotal": subtotal,
        **({"discount": Decimal(invoice.discount)} if invoice.discount else {}),
        "shipping": Decimal(invoice.shipping) if invoice.shipping else None,
        "total": total.quantize(Decimal("0.01"), ROUND_HALF_UP),
        **({"items": items} if items else {}),
        "__meta__": {"difficulty": invoice.difficulty, "doc_type": invoice.doc_type, "locale": invoice.locale.name},
    }


class Page:
    """One invoice being drawn, with the parts that layouts share. `y` runs down from the top."""

    def __init__(self, invoice: Invoice, path: Path) -> None:
        self.invoice, self.locale, self.label = invoice, invoice.locale, label_of(invoice)
        self.language = self.locale.name[:2]
        self.width, self.height = LETTER if self.locale in (US, CA) else A4
        # Uncompressed, so that the bytes don't depend on the zlib build.
        self.canvas = Canvas(str(path), pagesize=(self.width, self.height), invariant=True, pageCompression=0)
        self.font = "Helvetica"

    def word(self, key: str) -> str:
        return "VAT" if key == "tax" and self.locale is UK else WORDS[key][LANGUAGES.index(self.language)]

    def number(self, value: Decimal) -> str:
        return f"{value:,.2f}".translate(str.maketrans(",.", self.locale.marks))

    def money(self, value: Decimal) -> str:
        text = self.locale.money.format(sign=SYMBOLS[self.label["currency"]], n=self.number(abs(value)))
        return f"-{text}" if value < 0 else text

    def day(self, *, long: bool, later: int = 0) -> str:
        day = date.fromisoformat(self.invoice.date) + timedelta(days=later)
        month = MONTHS[self.language].split()[day.month - 1]
        spelled = self.locale.long_date.format(d=day.day, m=month, y=day.year)
        return spelled if long else day.strftime(self.locale.short_date)

    def facts(self, *, long_dates: bool = False) -> list[tuple[str, str]]:
        invoice = self.invoice
        facts = [
            (f"{self.word(invoice.doc_type)} {self.word('no')}", invoice.number),
            (self.word("date"), self.day(long=long_dates)),
            (self.word("due"), self.day(long=long_dates, later=30) if invoice.doc_type == "invoice" else None),
            (self.word("order"), invoice.order),
            (self.word("ship_mode"), invoice.ship_mode),
        ]
        return [(name, value) for name, value in facts if value]

    def text(self, x: float, y: float, text: str, size: int = 10, *, bold: bool = False, color: str = INK) -> None:
        self.canvas.setFont(f"{self.font}-Bold" if bold else self.font, size)
        self.canvas.setFillColor(color)
        self.canvas.drawString(x, self.height - y, text)

    def right(self, x: float, y: float, text: str, size: int = 10, *, bold: bool = False) -> None:
        width = self.canvas.stringWidth(text, f"{self.font}-Bold" if bold else self.font, size)
        self.text(x - width, y, text, size, bold=bold)

    def box(self, x: float, y: float, width: float, height: float, color: str) -> None:
        self.canvas.setFillColor(color)
        self.canvas.rect(x, self.height - y - height, width, height, stroke=0, fill=1)

    def customer(self, y: float) -> None:
        for row, line in enumerate(self.locale.customer.split(", ", 1)):
            self.text(LEFT, y + 14 * row, line, bold=row == 0)

    def table(self, y: float) -> float:
        if self.invoice.service:
            self.text(LEFT, y, self.invoice.service[0])
            return y + 20
        self.box(LEFT, y - 13, RIGHT - LEFT, 19, PALE)
        rows = [[self.word(key) for key in ("description", "quantity", "price", "amount")]]
        for text, quantity, price, amount in (item.values() for item in self.label["items"]):
            rows.append([text, str(quantity), self.number(price), self.number(amount)])
        for row, (description, *figures) in enumerate(rows):
            first, *rest = description.split(" / ")  # long descriptions wrap here
            self.text(LEFT + 4, y, f"{first} /" if rest else first, bold=row == 0)
            for x, figure in zip((360, 450, RIGHT - 4), figures, strict=True):
                self.right(x, y, figure, bold=row == 0)
            for line in rest:
                y += 12
                self.text(LEFT + 4, y, line)
            y += 20
        return y

    def totals(self, y: float) -> None:
        label, deposit = self.label, Decimal(self.invoice.deposit or 0)
        discount = label.get("discount", 0)
        lines = {
            "subtotal": label["subtotal"],
            "discount": -discount,
            "shipping": label["shipping"],
            "tax": label["total"] - label["subtotal"] + discount - (label["shipping"] or 0),
            "total": label["total"],
            "deposit": -deposit,
            "balance": deposit and label["total"] - deposit,
        }
        self.box(330, y - 6, RIGHT - 330, 0.6, GREY)
        for key, value in lines.items():
            if value:
                y += 17
                rate = f" {self.locale.tax_percent}%" if key == "tax" else ""
                self.text(330, y, self.word(key) + rate, bold=key == "total")
                self.right(RIGHT - 4, y, self.money(value), bold=key == "total")
        note = " All amounts are in Canadian dollars." if label["currency"] == "CAD" else ""
        self.text(LEFT, y + 50, self.word("thanks") + note, 9, color=GREY)


def classic(page: Page) -> None:
    """The vendor at top left, and one fact a line at the right."""
    page.text(LEFT, 70, page.invoice.vendor, 16, bold=True)
    page.text(LEFT, 86, page.invoice.address, 9, color=GREY)
    page.customer(140)
    for row, (name, value) in enumerate(page.facts()):
        page.text(330, 140 + 15 * row, f"{name}:", color=GREY)
        page.right(RIGHT, 140 + 15 * row, value)
    page.totals(page.table(250))


def banner(page: Page) -> None:
    """A coloured band whose title comes before the vendor."""
    page.box(0, 0, page.width, 112, BLUE)
    page.text(LEFT, 48, page.word(page.invoice.doc_type).upper(), 24, bold=True, color=WHITE)
    page.text(LEFT, 76, page.invoice.vendor, 13, bold=True, color=WHITE)
    page.text(LEFT, 92, page.invoice.address, 9, color=WHITE)
    page.customer(145)
    for row, (name, value) in enumerate(page.facts(long_dates=True)):
        page.text(LEFT, 190 + 15 * row, f"{name}:", color=BLUE)
        page.text(170, 190 + 15 * row, value)
    page.totals(page.table(295))


def letter(page: Page) -> None:
    """A business letter: the vendor is in the return address, and the number in the subject line."""
    page.text(LEFT, 120, f"{page.invoice.vendor} · {page.invoice.address}", 8, color=GREY)
    page.box(LEFT, 124, 270, 0.4, GREY)
    page.customer(145)
    subject, *facts = page.facts(long_dates=True)
    for row, (name, value) in enumerate(facts):
        page.right(RIGHT, 180 + 14 * row, f"{name}: {value}")
    page.text(LEFT, 265, " ".join(subject), 14, bold=True)
    page.totals(page.table(305))


def grid(page: Page) -> None:
    """A form from accounting software: the values stand in a row under their captions."""
    page.text(LEFT, 70, page.invoice.vendor, 18, bold=True, color=BLUE)
    page.text(LEFT, 86, page.invoice.address, 9, color=GREY)
    page.customer(130)
    page.box(LEFT, 172, RIGHT - LEFT, 40, PALE)
    for row, cells in enumerate(zip(*page.facts(), strict=True)):
        for column, cell in enumerate(cells):
            page.text(LEFT + 4 + 96 * column, 187 + 16 * row, cell, 9, bold=row == 0)
    page.totals(page.table(250))


def typewriter(page: Page) -> None:
    """Fixed-width capitals, as from a till or an old ledger program."""
    page.font = "Courier"
    page.text(LEFT, 70, page.invoice.vendor.upper(), 13, bold=True)
    page.text(LEFT, 85, page.invoice.address)
    page.text(LEFT, 102, "=" * 80)
    for row, (name, value) in enumerate(page.facts()):
        page.text(LEFT, 122 + 14 * row, f"{name.upper():<18}{value}")
    page.totals(page.table(220))


# fmt: off
INVOICES = [
    Invoice(classic, US, "easy", "Harrowgate Office Supply Inc.", "410 Alder St, Columbus, OH", "INV-20418",
            "2026-01-19", [("Copy paper, case", 12, "42.50"), ("Toner cartridge", 6, "118.00")],
            order="PO-77120", ship_mode="Ground", shipping="24.95"),
    Invoice(banner, US, "easy", "Bluefinch Analytics LLC", "88 Pier Ave, Portland, ME", "00731", "2026-02-27",
            service=("Dashboard hosting and support for February.", "2400.00")),
    Invoice(grid, US, "hard", "Tamarack Tool & Die Co.", "1750 Foundry Rd, Erie, PA", "TD-5582", "2026-03-09",
            [("Carbide end mill", 20, "31.75"), ("Collet set", 2, "189.00")],
            order="4500918", ship_mode="Second Day Air", shipping="58.40"),
    Invoice(typewriter, US, "easy", "Quillby Hardware", "23 Main St, Marion, IN", "004417", "2026-04-22",
            [("Wood screws, box", 3, "8.49"), ("Masking tape", 4, "5.25")], doc_type="receipt"),
    Invoice(classic, US, "medium", "Copperline Event Rentals", "902 Mesa Dr, Tucson, AZ", "CE-2026-114",
            "2026-05-14", [("Banquet table", 30, "14.00"), ("Frame tent", 1, "1850.00")],
            order="WS-3301", ship_mode="Own Truck", shipping="175.00", discount="227.00", deposit="500.00"),
    Invoice(classic, US, "hard", "Northmere Optics Corp.", "15 Lens Park, Rochester, NY", "EX-0962", "2026-06-03",
            [("Achromatic lens", 8, "146.00")], order="PO-77583", ship_mode="Air Freight", shipping="92.00",
            currency="EUR"),
    Invoice(banner, CA, "medium", "Birchwater Outfitters Ltd.", "61 Portage Rd, Orillia, ON", "BW-8804",
            "2026-05-28", [("Cedar paddle", 10, "89.00"), ("Dry bag", 15, "27.50")],
            order="LL-0426", ship_mode="Expedited Parcel", shipping="46.00"),
    Invoice(classic, UK, "medium", "Pennant & Thorne Ltd", "7 Canal Wharf, Leeds", "PT/26/0391", "2026-04-07",
            [("Oak board, planed", 24, "38.20"), ("Brass hinge", 60, "4.15")],
            order="AJ-1187", ship_mode="Pallet", shipping="65.00", discount="58.29"),
    Invoice(letter, UK, "medium", "Marlowe Finch Accountants LLP", "2 Minster Yard, Lincoln", "MF-1276",
            "2026-07-31", service=("Preparation of the annual accounts and the tax return.", "1650.00")),
    Invoice(banner, UK, "hard", "Kestrel Lane Lighting Ltd", "Unit 4, Dock Rd, Bristol", "CN-0058", "2026-08-18",
            [("Pendant lamp, returned", 3, "-74.00")], order="AJ-1240", doc_type="credit_note"),
    Invoice(typewriter, UK, "hard", "Oxbow Machine Repairs", "19 Forge Lane, Derby", "7719", "2026-09-25",
            [("Bandsaw service / including new guide bearings", 1, "285.00"), ("Drive belt", 2, "23.60")]),
    Invoice(letter, DE, "medium", "Falkenried Bürotechnik GmbH", "Lindenweg 12, 30159 Hannover", "RE-2026-0417",
            "2026-03-17", [("Aktenvernichter", 2, "649.00"), ("Ordner, breit", 50, "2.35")],
            order="B-55102", ship_mode="Spedition", shipping="39.00"),
    Invoice(classic, DE, "medium", "Möllner & Söhne KG", "Am Sägewerk 3, 79098 Freiburg", "260988", "2026-10-05",
            [("Leimholzplatte Buche", 18, "72.90")], order="B-55871", ship_mode="Paketdienst", shipping="18.50",
            discount="65.61"),
    Invoice(grid, DE, "hard", "Nordlicht Datentechnik AG", "Kaistraße 40, 24103 Kiel", "ND-30771", "2026-11-02",
            service=("Wartung der Telefonanlage im Oktober.", "1180.00"), order="V-2209"),
    Invoice(banner, FR, "medium", "Papeterie Clairvaux SARL", "14 rue des Tanneurs, 37000 Tours", "F2026-0233",
            "2026-02-12", [("Carnet relié", 200, "6.40"), ("Papier vergé", 25, "11.80")],
            order="BC-4471", ship_mode="Messagerie", shipping="32.00"),
    Invoice(letter, FR, "hard", "Atelier Lumière & Fils", "5 quai Perrin, 69002 Lyon", "26-08-019", "2026-08-06",
            service=("Restauration de deux lustres, pose comprise.", "3250.00"), deposit="1000.00"),
    Invoice(classic, FR, "medium", "Brûlerie des Trois Ponts", "27 cours Mirand, 33000 Bordeaux", "FA-01562",
            "2026-12-01", [("Café en grains", 40, "21.50"), ("Filtres, lot de 100", 12, "4.90")],
            ship_mode="Retrait en magasin", discount="45.94"),
    Invoice(classic, CH, "medium", "Gantner Präzision AG", "Werkstrasse 8, 9000 St. Gallen", "2026.1148",
            "2026-06-24", [("Türbeschlag Edelstahl", 36, "84.50")], order="HA-902", ship_mode="Kurier",
            shipping="28.00"),
    Invoice(typewriter, CH, "medium", "Wäscherei Silberbach GmbH", "Auweg 21, 7302 Landquart", "Q-5530",
            "2026-09-11", service=("Hotelwäsche, Monatspauschale August.", "1420.00"), doc_type="receipt"),
    Invoice(banner, IT, "hard", "Ceramiche Valdoria S.r.l.", "Via delle Fornaci 9, 48018 Faenza", "184/2026",
            "2026-10-20", [("Piatto fondo", 120, "9.80")], order="OF-66", ship_mode="Corriere", shipping="45.00"),
]
# fmt: on


def main() -> None:
    docs, labels = Path(__file__).with_name("docs"), Path(__file__).with_name("labels")
    docs.mkdir(exist_ok=True)
    labels.mkdir(exist_ok=True)
    for index, invoice in enumerate(INVOICES, 1):
        stem = f"invoice_{index:02}"
        page = Page(invoice, docs / f"{stem}.pdf")
        invoice.layout(page)
        page.canvas.save()
        label = json.dumps(page.label, indent=2, ensure_ascii=False, default=float)
        (labels / f"{stem}.json").write_text(label + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
