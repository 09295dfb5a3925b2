"""The drafts of the documents that some runs share, made without any label."""

import os
from collections.abc import Sequence
from dataclasses import replace

from doceval.core.errors import InputError
from doceval.core.units import ANSWERED, FUNCTION_ADAPTER, Case, Object
from doceval.datasets.cases import Dataset
from doceval.outputs.parsers import Parser
from doceval.runs.comparing import with_rules_of
from doceval.runs.drafts import Draft
from doceval.runs.evaluating import rules_for
from doceval.runs.grading import response_of, score_response
from doceval.runs.project import Inputs, Project, load_project, project_of
from doceval.runs.record import RunRecord, standing_answers
from doceval.scoring.columns import Columns
from doceval.scoring.conventions import Conventions
from doceval.scoring.matching import Matcher
from doceval.sources.text import source_hash


def unlabelled_project(records: Sequence[RunRecord], given: Inputs) -> Project:
    """The documents and rules that are given, or else those of the newest run."""
    newest = max(records, key=lambda record: (not record.predictions, record.info.time))
    inputs = with_rules_of(newest, replace(given, labels=None))
    texts = given.dataset if given.dataset is not None else None if inputs.docs else newest.info.paths.dataset
    if given.dataset is not None or (texts and os.path.exists(texts)):
        return load_project(replace(inputs, docs=None, dataset=texts), need_labels=False, allow_unlabelled=True)
    if inputs.docs:
        return load_project(inputs, need_labels=False)
    ids = newest.predictions.ids if newest.predictions else newest.names
    cases = (Case(one, name, {}, {}, name=name) for one, name in zip(ids, newest.names, strict=True))
    return project_of(inputs, Dataset(has_labels=False).add(cases))


def make_drafts(project: Project, records: Sequence[RunRecord]) -> list[Draft]:
    """Of the documents that every run was asked about, with the same content. Of repeats, the first counts."""
    runs = [(record, record.partners(project.dataset), rules_for(project, record)[1]) for record in records]
    found = []
    for index, case in enumerate(project):
        places = [(record, partners[index], parser) for record, partners, parser in runs]
        hashes = {source_hash(case), *(record.source_hash(at) for record, at, _ in places if at is not None)} - {""}
        is_shared = all(at is not None or record.predictions for record, at, _ in places)
        if is_shared and len(hashes) < 2 and any(at is not None for _, at, _ in places):
            found.append((case, [_output(project.matcher(case.id), case, *place) for place in places]))
    # With no labels, the outputs show which fields there are, and how dates and numbers are written.
    outputs = [output for _, each in found for output in each if output]
    matchers = {}
    for schema in project.distinct_schemas:
        columns = Columns(replace(schema, partial_labels=False), schema.root)
        matchers[schema] = Matcher(columns, Conventions(columns, outputs))
    drafts = [Draft(matchers[project.schema(case.id)], case, each) for case, each in found]
    if not any(draft.cells for draft in drafts):
        raise InputError("the runs share no document of which any gives a value")
    return drafts


def _output(matcher: Matcher, case: Case, record: RunRecord, at: int | None, parser: Parser | None) -> Object | None:
    if at is None:
        return None
    (answer,) = standing_answers(record.history(at), case.id, record.info.repeats[:1], record.source_hash(at))
    if answer.status != ANSWERED:
        return None
    response = response_of(answer, record.info.variant.adapter != FUNCTION_ADAPTER)
    card, opened = score_response(matcher, {}, response, parser)
    return None if card.error is not None else opened.values
