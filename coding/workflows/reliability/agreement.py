"""Several coders: sharing responses out among them, and how well they agree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coding.domain.decisions import CodeIds, Status
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.resolution import blind_opinions
from coding.stats.agreement import Coefficient, alpha, coefficients, kappa
from coding.store import audits, blinding, decisions, responses
from coding.store.database import Connection, Database
from coding.store.responses import Filter
from coding.workflows.audit.frames import to_current_codes
from coding.workflows.suggestions.stored_models import open_suggester, read_active_model
from coding.workflows.suggestions.training_data import label_matrix

MODEL = "(the model)"


@dataclass(frozen=True)
class Agreement:
    responses: int
    """Coded blind by two or more."""
    coders: list[str]
    codes: dict[str, tuple[Coefficient, Coefficient]]
    """Alpha and kappa."""
    overall: tuple[Coefficient, Coefficient]
    given: dict[str, int]
    """On how many of those responses anyone gave the code."""

    def to_json(self) -> dict[str, Any]:
        def fields(pair: tuple[Coefficient, Coefficient]) -> dict[str, Any]:
            named = dict(zip(("alpha", "kappa"), pair, strict=True))
            intervals = {f"{name}_interval": None if c.value is None else [c.low, c.high] for name, c in named.items()}
            return {name: coefficient.value for name, coefficient in named.items()} | intervals

        codes = {name: fields(pair) for name, pair in self.codes.items()}
        return {"responses": self.responses, "coders": self.coders, "overall": fields(self.overall), "codes": codes}


def measure_agreement(
    database: Database, group: Group, round: int | None = None, with_model: bool = False
) -> Agreement:
    """Of blind decisions alone, so before any adjudication. The model joins where it had not learnt the answer."""
    with database.read() as db:
        logs = decisions.of_group(db, group.id, blind_only=True)
        if round is not None:
            keys = {assignment.key for assignment in blinding.assignments(db, group.id) if assignment.round == round}
            if not keys:
                raise SurveyCoderError(f"The group has no round {round}. Leave the round out to take them all.")
            logs = {key: log for key, log in logs.items() if key in keys}
        views = {
            key: {coder: (view.codes, view.judged) for coder, view in blind_opinions(log, group.changes).items()}
            for key, log in logs.items()
        }
        for key, view in _model_views(database, db, group, list(views)).items() if with_model else ():
            views[key][MODEL] = view
    shared = [view for view in views.values() if len(view) > 1]
    coders, names, undefined = (
        sorted({c for view in shared for c in view}),
        group.codebook.names,
        Coefficient(None, None, None),
    )
    if not shared:
        return Agreement(
            0, [], dict.fromkeys(names, (undefined, undefined)), (undefined, undefined), dict.fromkeys(names, 0)
        )
    nothing: tuple[CodeIds, CodeIds] = frozenset(), frozenset()
    ratings = np.stack([label_matrix(group, [view.get(coder, nothing) for view in shared]) for coder in coders], axis=1)
    *by_code, overall = zip(coefficients(alpha, ratings), coefficients(kappa, ratings), strict=True)
    given = (ratings == 1).any(axis=1).sum(axis=0).tolist()
    return Agreement(
        len(shared), coders, dict(zip(names, by_code, strict=True)), overall, dict(zip(names, given, strict=True))
    )


def _model_views(
    database: Database, db: Connection, group: Group, keys: list[int]
) -> dict[int, tuple[CodeIds, CodeIds]]:
    """Its suggestion where it was not trained on the answer, or else the one frozen for an audit."""
    every, wanted = frozenset(group.codebook.ids), set(keys)
    views = {
        row.key: (to_current_codes(group, row.codes), every)
        for audit in audits.of_group(db, group.id)
        for row in audits.frame(db, audit.id)
        if row.key in wanted
    }
    if model := read_active_model(database, db, group):
        entries = list(
            responses.entries(db, group.id, Filter(keys=tuple(keys), statuses=(Status.CODED, Status.DISPUTED)))
        )
        suggester, known = open_suggester(group, model), frozenset(filter(None, model.code_ids))
        times = suggester.answers.tally(
            [suggester.as_trained(e.response) for e in entries], np.zeros((len(entries), 1), dtype=bool)
        )[1]
        views |= {
            e.response.key: (e.suggestion.codes, known)
            for e, seen in zip(entries, times, strict=True)
            if e.suggestion and not seen
        }
    return views
