"""Turn the output of OpenAI's and Anthropic's batch APIs into import rows."""

from typing import Any

from doceval.core.errors import InputError
from doceval.core.units import ANSWERED, CONTENT_ERROR, NETWORK_ERROR, NETWORK_FAULT, REFUSAL, TRUNCATED, Object
from doceval.extractors.prices import BATCH, price_saved
from doceval.extractors.protocols import PROTOCOLS
from doceval.outputs.logprobs import token_spans


def is_batch_row(row: Object) -> bool:
    return "custom_id" in row and "prompt_id" not in row and type(row.get("response")) is not str


def batch_row(row: Object, where: str) -> Object:
    """A request that failed, expired or was cancelled is a failed call, and names no model."""
    if row.keys().isdisjoint(("result", "response", "error")):
        raise InputError(f"{where}: this is a batch's request, with no result; give the batch's output file")
    try:
        body, error = _anthropic(row["result"]) if "result" in row else _openai(row)
        facts = _reply(body) if not error else _failure(error)
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{where}: not a result of OpenAI's or Anthropic's batch API") from None
    return facts | {"id": row["custom_id"]}


def _openai(row: Object) -> tuple[Object, Any]:
    if row.get("error"):
        return {}, row["error"]
    body, status = row["response"].get("body") or {}, row["response"].get("status_code", 200)
    return body, body.get("error") or (status not in (200, "200") and f"HTTP {status}")


def _anthropic(result: Object) -> tuple[Object, Any]:
    if result["type"] == "succeeded":
        return result["message"], None
    error = result.get("error") or {}
    return {}, error.get("error") or error or f"the request was not run: {result['type']}"


def _failure(error: Any) -> Object:
    words = [error.get("code") or error.get("type"), error.get("message")] if type(error) is dict else [error]
    message = ": ".join(str(word) for word in words if word)
    return {"response": "", "status": NETWORK_ERROR, "error_type": NETWORK_FAULT, "error_message": message}


def _reply(body: Object) -> Object:
    read = _read_responses if "output" in body else PROTOCOLS["openai" if "choices" in body else "anthropic"].read
    text, ending, detail = read(body)
    return {
        "model": body.get("model"),
        "response": text,
        "logprobs": _logprobs(body, text),
        "status": CONTENT_ERROR if ending and (ending != TRUNCATED or not text) else ANSWERED,
        "error_type": ending,
        "error_message": ending and f"{ending}: {detail}",
        **price_saved(body | {"usage": (body.get("usage") or {}) | {"service_tier": BATCH}}),
    }


def _logprobs(body: Object, text: str) -> str:
    tokens = body["choices"][0].get("logprobs") if body.get("choices") else None
    return token_spans(tokens.get("content"), text) if tokens and text else ""


def _read_responses(body: Object) -> tuple[str, str, str]:
    """A batch may also be sent to OpenAI's Responses API."""
    parts = [part for item in body["output"] if item["type"] == "message" for part in item["content"]]
    refusal = "".join(part.get("refusal", "") for part in parts)
    reason = (body.get("incomplete_details") or {}).get("reason")
    ending = REFUSAL if refusal or reason == "content_filter" else TRUNCATED if reason else ""
    return "".join(part.get("text", "") for part in parts).strip(), ending, str(refusal or reason)
