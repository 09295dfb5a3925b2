"""Read a sales enquiry with Claude. Needs ANTHROPIC_API_KEY, in the environment or a .env file."""

import email
import email.policy
from typing import Any

import anthropic
from dotenv import load_dotenv
from genai_prices import Usage, calc_price
from pydantic import BaseModel, Field

MODEL = "claude-haiku-5-5"
PROMPT = (
    "We are Larkspur Packaging. Extract the prospective buyer's details from this email. "
    "Use null for anything it does not state, and for every field if it is not an enquiry to buy from us."
)


class Lead(BaseModel):
    company: str | None
    contact_name: str | None
    email: str | None
    phone: str | None
    product: str | None = Field(description="In the sender's words, without the quantity")
    quantity: int | None
    target_date: str | None = Field(description="When the goods are needed, as YYYY-MM-DD")
    budget: float | None


load_dotenv()
client = anthropic.Anthropic()


def extract(doc_bytes: bytes, filepath: str) -> tuple[dict[str, Any], float]:
    # Undo the transfer encoding, so that the model reads "quantità" and not "quantit=C3=A0".
    message = email.message_from_bytes(doc_bytes, policy=email.policy.default)
    headers = "".join(f"{name}: {message[name]}\n" for name in ("From", "Date", "Subject"))
    body = message.get_body(("plain", "html"))
    reply = client.messages.parse(
        model=MODEL,
        max_tokens=2048,
        system=PROMPT,
        messages=[{"role": "user", "content": f"{headers}\n{body.get_content() if body else ''}"}],
        output_format=Lead,
    )
    if reply.parsed_output is None:
        raise RuntimeError(f"Claude gave no answer: {reply.stop_reason}")
    usage = Usage(input_tokens=reply.usage.input_tokens, output_tokens=reply.usage.output_tokens)
    return reply.parsed_output.model_dump(), float(calc_price(usage, MODEL, provider_id="anthropic").total_price)
