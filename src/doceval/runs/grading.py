"""Grade a case's answers: read each, score it, and check it against its document."""

from collections.abc import Sequence

from doceval.core.errors import LimitError
from doceval.core.jsontext import decode_own
from doceval.core.scorecard import DocResult, Scorecard
from doceval.core.units import ANSWERED, UNREADABLE, Answer, Case, Object, Output, ReplyCheck
from doceval.datasets.corrections import with_values
from doceval.outputs.envelope import Opened, open_envelope
from doceval.outputs.logprobs import logprob_claims
from doceval.outputs.parsers import Parser
from doceval.outputs.vendors import ResponseError
from doceval.runs.placing import Placer
from doceval.runs.reading import read_output
from doceval.scoring.claims import attach_claims, other_quotes
from doceval.scoring.columns import align, flatten
from doceval.scoring.matching import Matcher
from doceval.scoring.structure import check_reply
from doceval.scoring.walk import score_failure, score_output

_NOTHING = Opened({}, {})


def score_response(
    matcher: Matcher, label: Object, response: str | Output, parser: Parser | None = None
) -> tuple[Scorecard, Opened]:
    """Score an object, a list or a reply's text."""
    output, problem = read_output(matcher, label, response, parser)
    if output is None:
        return score_failure(matcher, label, UNREADABLE + problem), _NOTHING
    try:
        opened = open_envelope(output, label, matcher.columns.schema)
        card = score_output(matcher, label, opened.values)
    except (LimitError, ResponseError) as error:
        return score_failure(matcher, label, str(error)), _NOTHING
    if opened.claims:
        attach_claims(matcher, card.fields, opened.claims)
    return card, opened


def response_of(answer: Answer, is_reply: bool) -> str | Output:
    """A function's result may be saved as JSON."""
    response = answer.response
    return decode_own(response) if not is_reply and isinstance(response, str) else response


def grade(
    matcher: Matcher,
    case: Case,
    answers: Sequence[Answer],
    are_replies: bool,
    placer: Placer,
    parser: Parser | None,
) -> list[DocResult]:
    """Grade the repeats of one case. `are_replies` if a model wrote them."""
    units, first = [], None
    for answer in answers:
        if answer.status != ANSWERED:
            card, opened = score_failure(matcher, case.label, answer.error or answer.status), _NOTHING
        else:
            response = response_of(answer, are_replies)
            card, opened = score_response(matcher, case.label, response, parser)
            if case.accepted and (label := _with_accepted(matcher, case, card)) is not case.label:
                card, opened = score_response(matcher, label, response, parser)
        unit = _unit(case, answer, card)
        unit.has_confidences = bool(opened.claims) and any(one.confidence is not None for one in card.fields)
        if answer.logprobs and card.error is None and not unit.has_confidences:
            attach_claims(
                matcher, card.fields, [*opened.claims, *logprob_claims(str(answer.response), answer.logprobs)]
            )
            unit.has_confidences = True
        units.append(unit)
        if unit.fields_correct < unit.fields_total:
            placer.place(card)
        if not are_replies:
            if opened.quotes:
                unit.quotes = list(other_quotes(matcher, opened, [], placer.has_quote))
            continue
        if card.error is not None:
            problem = card.error.removeprefix(UNREADABLE) if answer.status == ANSWERED else ""
            unit.check = ReplyCheck(problem, structure_ok=False if matcher.columns.rule.children else None)
            unit.error = answer.error or card.error
            continue
        unit.check, unit.quotes = check_reply(matcher, opened.cells, opened.values, placer.has_quote)
        if opened.quotes:
            unit.quotes += list(other_quotes(matcher, opened, unit.quotes, placer.has_quote))
        if first is not None:
            unit.check.agreement = score_response(matcher, first, opened.values)[0].accuracy
        elif len(answers) > 1:
            first = _labelled_part(matcher, case.label, opened.values)
    return units


def _with_accepted(matcher: Matcher, case: Case, card: Scorecard) -> Object:
    """The label, with each other acceptable value that this output gave."""
    label, wrong = case.label, {one.path: one for one in card.fields if not one.match and one.output_row is not None}
    for path, value in case.accepted:
        if path in wrong and matcher.is_right(matcher.columns.at(path), value, wrong[path].output):
            label = with_values(label, [(path, value)])
    return label


def unscored(case: Case, answer: Answer) -> DocResult:
    """The result of a unit that has no label."""
    unit = _unit(
        case, answer, Scorecard([], [], 0, None if answer.status == ANSWERED else answer.error or answer.status)
    )
    unit.accuracy, unit.label = 0.0, None
    return unit


def _unit(case: Case, answer: Answer, card: Scorecard) -> DocResult:
    return DocResult(
        case.filename, card.fields, card.fields_correct, card.fields_total, card.accuracy, answer.latency_s or 0.0,
        answer.cost_usd, card.error, case.metadata, case.id, answer.repeat, case.path, case.label, answer,
        card.unscored, card.fields_labelled, card.lists,
    )  # fmt: skip


def _labelled_part(matcher: Matcher, label: Object, values: Object) -> Object:
    """An answer's values for the label's fields, in a form that can stand as a label itself."""
    part: Object = {}
    for key, value in align(flatten(label), flatten(values), matcher.columns)[0].items():
        part |= value if type(value) is dict and value else {key: value}
    return part
