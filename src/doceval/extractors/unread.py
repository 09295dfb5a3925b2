"""Tell from a call's token count that the service dropped part of what was sent, as some do in silence."""

import re

from doceval.core.units import Task
from doceval.extractors.services import UNKNOWN, Service

# No common tokenizer puts more than one word, or two Chinese characters, into an average token.
_AT_LEAST_A_TOKEN = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+")
_SMALLEST_CONTEXT = 2048
_ADVICE = "raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH)"


def unread(task: Task, tokens: int, service: Service) -> tuple[str, str]:
    """The error if that is sure, or else a note if it is likely."""
    if not tokens or not (service.cuts_prompts or service is UNKNOWN):
        return "", ""
    text = " ".join([*(text for _, text in task.turns), task.prompt])
    # A cut prompt fills the context, whose size is a power of two, to within a few tokens.
    is_full = tokens + 4 >= _SMALLEST_CONTEXT and (tokens + 4).bit_length() > (tokens - 5).bit_length()
    is_short = len(text) > 3 * tokens and len(_AT_LEAST_A_TOKEN.findall(text)) > tokens
    if is_short and (is_full or service.cuts_prompts):
        return f"the prompt is too long, and the service read only {tokens:,} tokens of it; {_ADVICE}", ""
    if is_full and (service.cuts_prompts or len(text) > 5 * tokens):
        return "", f"some prompts seem to have filled the context, and may have been cut; {_ADVICE}."
    if is_short or (task.file_bytes and tokens < len(text) / 3):
        return "", "the service counted too few tokens for some documents, and may not have read them whole."
    return "", ""
