"""Settle, before any call, which saved answers are answers to the prompts as they are now."""

import dataclasses
from contextlib import suppress
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from doceval.core.errors import InputError
from doceval.core.files import sha256
from doceval.core.units import Answer, Content
from doceval.runs.database import DATABASE
from doceval.runs.folder import RunFolder, Setup, open_to_read
from doceval.runs.jobs import Job
from doceval.runs.project import Project
from doceval.sources.text import is_text, source_bytes


def prompt_hash(content: Content) -> str:
    """Empty for a function, which has no prompt."""
    prompt = "\0".join([*chain.from_iterable(content.turns), content.prompt])
    return prompt and sha256(prompt.encode(errors="surrogatepass"))[:32]


def prompts_now(folder: RunFolder, setup: Setup, job: Job, project: Project) -> dict[str, str]:
    """The prompt hash of each case that has answers, also beyond --limit, so that none to another prompt is scored."""
    if job.template is None:
        return {}
    answered, hashes = folder.case_ids(setup), {}
    for at, case_id in enumerate(project.dataset.ids):
        if case_id in answered:
            case = project.dataset.cases[at]
            with suppress(InputError):
                hashes[case_id] = prompt_hash(job.render(case, source_bytes(case) if is_text(case) else b""))
    return hashes


def in_saved_wording(job: Job, folder: Path | None) -> Job:
    """Our own wording has changed since format 1. Where its answers are saved, a job goes on in that wording."""
    if job.format_1 and folder and (folder / DATABASE).exists():
        with open_to_read(folder) as saved:
            old = _format_1_setup(saved, job)
            # After --fresh, the variant has a newer setup in today's wording.
            is_replaced = any(
                one.variant == job.variant and one.fingerprint.startswith(f"{job.fingerprint}/")
                for one in saved.setups()
            )
            if old and saved.case_ids(old) and not is_replaced:
                return dataclasses.replace(job.format_1.job, format_1=job.format_1)
    return job


def _format_1_setup(folder: RunFolder, job: Job) -> Setup | None:
    wanted = job.variant, job.format_1 and job.format_1.fingerprint
    return next((one for one in folder.setups() if (one.variant, one.fingerprint) == wanted), None)


def adopt_format_1(folder: RunFolder, setup: Setup, job: Job, project: Project) -> None:
    """Copy the answers that have no prompt hash, where their prompt is known to have been today's."""
    old = _format_1_setup(folder, job)
    # A setup that --fresh began has a longer fingerprint, and takes none.
    if old is None or job.format_1 is None or setup.fingerprint != job.fingerprint:
        return
    ids, copies = project.dataset.ids, list[Answer]()
    for at, (history, own) in enumerate(zip(folder.histories(old, ids), folder.histories(setup, ids), strict=True)):
        if history:
            case = project.dataset.cases[at]
            with suppress(InputError):
                content = job.render(case, data := source_bytes(case))
                hashes = sha256(data), prompt_hash(content)
                is_copied = any((answer.source_hash, answer.prompt_hash) == hashes for answer in own)
                if not is_copied and not content.turns and content.prompt == job.format_1.prompt(case, data):
                    copies += [replace(one, prompt_hash=hashes[1]) for one in history if one.source_hash == hashes[0]]
    folder.save(setup, copies)
