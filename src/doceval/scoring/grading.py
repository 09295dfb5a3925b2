"""Grade a case's answers: read each, score it, and check it."""

from collections.abc import Callable, Iterable, Sequence

from doceval.errors import LimitError
from doceval.jsontext import decode_own
from doceval.model import ANSWERED, CONTENT_ERROR, Answer, Case, Graded, Outcome, Record, ReplyCheck
from doceval.rules import Schema, Schemas
from doceval.scoring.causes import explain
from doceval.scoring.columns import Columns, align, flatten
from doceval.scoring.conventions import Conventions
from doceval.scoring.envelope import check_reply, open_envelope
from doceval.scoring.equality import Judge
from doceval.scoring.replies import parse_json_object
from doceval.scoring.scorer import Scorecard, score_record
from doceval.scoring.sources import Source
from doceval.types import DocResult, Quote

_EMPTY_LABEL = (Outcome.RIGHT_EMPTY, Outcome.MISSED_EMPTY, Outcome.FILLED)


class Grader:
    def __init__(
        self,
        schemas: Schemas,
        labels: Iterable[Record],
        text_of: Callable[[Case], str | None],
        spreadsheet: Iterable[Record] = (),
    ) -> None:
        self.schemas, self._text_of = schemas, text_of
        shared = schemas if isinstance(schemas, Schema) else Schema()
        self.conventions = Conventions(Columns(shared, shared.root), labels, spreadsheet)
        self._judges: dict[Schema, Judge] = {}

    @property
    def distinct_schemas(self) -> list[Schema]:
        return [self.schemas] if isinstance(self.schemas, Schema) else list(self.schemas.values())

    @property
    def calls_user_code(self) -> bool:
        return any(rule.function for schema in self.distinct_schemas for _, rule in schema.root.walk())

    def judge(self, case: Case) -> Judge:
        schema = self.schemas if isinstance(self.schemas, Schema) else self.schemas[case.id]
        if schema not in self._judges:
            self._judges[schema] = Judge(Columns(schema, schema.root), (), self.conventions)
        return self._judges[schema]

    def grade_replies(self, case: Case, answers: Sequence[Answer]) -> list[Graded]:
        """Grade the repeats of one case, as a model wrote them."""
        judge, text = self.judge(case), self._text_of(case)
        units, first = [], None
        for answer in answers:
            parsed, problem = parse_json_object(answer.response) if answer.status == ANSWERED else (None, "")
            values, quotes = None, list[Quote]()
            check = ReplyCheck(problem, structure_ok=False if judge.columns.rule.children else None)
            if parsed is not None:
                cells, values = open_envelope(parsed, case.label, judge.columns.schema)
                check, quotes = check_reply(judge, cells, values, text)
            unit = self._grade(
                judge, case, answer, values, answer.error or (problem and f"unreadable reply: {problem}")
            )
            unit.check, unit.result.quotes = check, quotes
            units.append(unit)
            if values is not None and unit.result.error is None and len(answers) > 1:
                if first is None:
                    first = _labelled_part(judge, case.label, values)
                else:
                    check.agreement = _agreement(judge, first, values)
        return units

    def grade_output(self, case: Case, answer: Answer, output: Record | None = None) -> Graded:
        """Grade what a function returned, or a prediction that is already read."""
        judge = self.judge(case)
        if output is None and answer.status == ANSWERED:
            output = decode_own(answer.response)
        values = None if output is None else open_envelope(output, case.label, judge.columns.schema)[1]
        return self._grade(judge, case, answer, values, answer.error)

    def _grade(self, judge: Judge, case: Case, answer: Answer, values: Record | None, error: str) -> Graded:
        try:
            card = score_record(judge, case.label, values)
        except LimitError as too_large:
            values, error, card = None, str(too_large), score_record(judge, case.label, None)
            answer.status = CONTENT_ERROR
        fields, outcomes = explain(judge, card.parts, Source(self._text_of, case) if card.fields_wrong else None)
        result = DocResult(
            case.filename,
            fields,
            card.fields_correct,
            len(fields),
            round(card.accuracy, 4),
            round(answer.latency_s or 0.0, 2),
            answer.cost_usd,
            (error or answer.status) if values is None else None,
            case.metadata,
            case.id,
            answer.repeat,
            case.path,
        )
        return Graded(result, answer, outcomes, card.parts, card.unscored, *_baseline(card, outcomes))


def _labelled_part(judge: Judge, label: Record, values: Record) -> Record:
    """An answer's values for the label's fields, in a form that can stand as a label itself."""
    part: Record = {}
    for key, value in align(flatten(label), flatten(values), judge.columns)[0].items():
        part |= value if type(value) is dict and value else {key: value}
    return part


def _agreement(judge: Judge, first: Record, later: Record) -> float:
    try:
        return score_record(judge, first, later).accuracy
    except LimitError:
        return 0.0


def _baseline(card: Scorecard, outcomes: list[tuple[str, int]]) -> tuple[int, int]:
    """How many fields the label has, and how many are empty ones outside its tables."""
    labelled, free = len(outcomes) + len(card.displaced), sum("]." not in field for field in card.displaced)
    for column, outcome in outcomes:
        if outcome:
            labelled -= outcome == Outcome.INVENTED
            free += outcome in _EMPTY_LABEL and "[]." not in column
    return labelled, free
