"""Read an invoice with Claude. Needs ANTHROPIC_API_KEY, in the environment or a .env file."""

import base64
import json
from pathlib import Path
from typing import Any

import anthropic
from dotenv import load_dotenv
from genai_prices import Usage, calc_price

MODEL = "claude-haiku-5-5"
PROMPT = "Extract this document's fields. Use null for anything that it does not state."
# The schema that scores the answer also shapes it.
SCHEMA = anthropic.transform_schema(json.loads(Path(__file__).with_name("schema.json").read_bytes()))

load_dotenv()
client = anthropic.Anthropic()


def extract(doc_bytes: bytes, filepath: str) -> tuple[dict[str, Any], float]:
    pdf = {"type": "base64", "media_type": "application/pdf", "data": base64.b64encode(doc_bytes).decode()}
    reply = client.messages.create(
        model=MODEL,
        max_tokens=4096,
        messages=[{"role": "user", "content": [{"type": "document", "source": pdf}, {"type": "text", "text": PROMPT}]}],
        output_config={"format": {"type": "json_schema", "schema": SCHEMA}},
    )
    if reply.stop_reason != "end_turn":
        raise RuntimeError(f"Claude stopped early: {reply.stop_reason}")
    fields = json.loads("".join(block.text for block in reply.content if block.type == "text"))
    usage = Usage(input_tokens=reply.usage.input_tokens, output_tokens=reply.usage.output_tokens)
    return fields, float(calc_price(usage, MODEL, provider_id="anthropic").total_price)
