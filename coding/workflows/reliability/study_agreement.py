"""One table of the coders' agreement for the whole study: by question, by code and by parent."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from coding.domain.code_tree import all_nodes
from coding.domain.groups import Group
from coding.domain.labels import NO, UNKNOWN, YES, Labels
from coding.formats.writers.variables import Variable
from coding.stats.agreement import Coefficient
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import Filter
from coding.workflows.reliability.agreement import measure_columns, read_blind_ratings, stack_ratings


class AgreementRow(NamedTuple):
    """The coders' agreement on one code, on one parent's net, or over all codes."""

    group: str | None
    """The question group, or None for the whole study."""
    question: str | None
    """The question, or None for all of them."""
    code: str | None
    """The code or parent, or None for all codes together."""
    net: bool
    """Whether the row is about giving any code under a parent."""
    responses: int
    """The number of responses that two coders or more judged blind."""
    given: int | None
    """How many of those any coder gave the code. It is None for all codes together."""
    alpha: Coefficient
    """Krippendorff's alpha, with its 95% interval."""
    kappa: Coefficient
    """Cohen's kappa, with its 95% interval."""

    @property
    def titles(self) -> tuple[str, str, str]:
        """The group, the question and the code, in words for a table."""
        code = f"{self.code} (net)" if self.net else self.code
        return self.group or "Whole study", self.question or "All questions", code or "All codes"

    def to_json(self) -> dict[str, Any]:
        """Return the row as plain data for JSON."""
        return self._asdict() | {"alpha": self.alpha._asdict(), "kappa": self.kappa._asdict()}


def measure_study_agreement(database: Database, groups: Sequence[Group]) -> list[AgreementRow]:
    """Return the agreement in these groups: over all of them if there are several, then for each, and each question."""
    shared = {}
    questions = {}
    with database.read() as db:
        for group in groups:
            ratings = {key: each for key, each in read_blind_ratings(db, group, None).items() if len(each) > 1}
            entries = list(responses.entries(db, group.id, Filter(keys=tuple(ratings))))
            if entries:
                shared[group] = [ratings[entry.response.key] for entry in entries]
                questions[group] = np.array([group.questions.index(entry.response.question) for entry in entries])
    coders = sorted({coder for by_response in shared.values() for by_coder in by_response for coder in by_coder})
    stacked = {group: stack_ratings(group, by_response, coders) for group, by_response in shared.items()}
    rows = [_whole_study(list(stacked.values()), coders)] if len(stacked) > 1 else []
    for group, group_ratings in stacked.items():
        present = np.unique(questions[group])
        if len(present) > 1:
            rows += _rows_of(group, None, group_ratings, coders)
        for position in present:
            rows += _rows_of(group, group.questions[position].name, group_ratings[questions[group] == position], coders)
    return rows


def _whole_study(by_group: Sequence[Labels], coders: list[str]) -> AgreementRow:
    """Pool the groups, with each group's codes unknown on the responses of the others."""
    ends = np.cumsum([(len(ratings), ratings.shape[2]) for ratings in by_group], axis=0)
    pooled = np.full((ends[-1, 0], len(coders), ends[-1, 1]), UNKNOWN, dtype=np.int8)
    for ratings, (last_row, last_code) in zip(by_group, ends, strict=True):
        pooled[last_row - len(ratings) : last_row, :, last_code - ratings.shape[2] : last_code] = ratings
    measured = measure_columns(pooled, [str(code) for code in range(pooled.shape[2])], coders)
    return AgreementRow(
        None,
        None,
        None,
        net=False,
        responses=len(pooled),
        given=None,
        alpha=measured.overall[0],
        kappa=measured.overall[1],
    )


def _rows_of(group: Group, question: str | None, ratings: Labels, coders: list[str]) -> Iterator[AgreementRow]:
    by_code = measure_columns(ratings, group.codebook.names, coders)
    overall_alpha, overall_kappa = by_code.overall
    yield AgreementRow(
        group.name,
        question,
        None,
        net=False,
        responses=len(ratings),
        given=None,
        alpha=overall_alpha,
        kappa=overall_kappa,
    )
    for node in all_nodes(group.codebook):
        measures = [(by_code, False)] if node.code else []
        if node.children:
            members = ratings[:, :, [code in node.codes for code in group.codebook]]
            net = np.where((members == YES).any(axis=2), YES, np.where((members == NO).all(axis=2), NO, UNKNOWN))
            measures.insert(0, (measure_columns(net[:, :, None].astype(np.int8), [node.name], coders), True))
        for measured, is_net in measures:
            counts = measured.compared[node.name], measured.given[node.name]
            yield AgreementRow(group.name, question, node.name, is_net, *counts, *measured.codes[node.name])


def agreement_variables(rows: Sequence[AgreementRow]) -> list[Variable]:
    """Return the table as the columns of a file."""
    variables = [
        Variable(name, [row.titles[position] for row in rows])
        for position, name in enumerate(("group", "question", "code"))
    ]
    variables.append(Variable("responses coded twice", [row.responses for row in rows]))
    variables.append(Variable("given the code", [row.given for row in rows]))
    for name, coefficients in (("alpha", [row.alpha for row in rows]), ("kappa", [row.kappa for row in rows])):
        for position, heading in enumerate((name, f"{name} low", f"{name} high")):
            variables.append(Variable(heading, [coefficient[position] for coefficient in coefficients]))
    return variables
