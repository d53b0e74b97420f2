"""Several coders: sharing responses out among them, and how well they agree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coding.domain.decisions import CodeIds, Status
from coding.domain.errors import SurveyCoderError, counted
from coding.domain.groups import Group
from coding.domain.settling import blind_opinions
from coding.stats.agreement import Coefficient, alpha, coefficients, kappa
from coding.store import audits, blinding, decisions, responses
from coding.store.database import Connection, Database
from coding.store.responses import UNDECIDED, Filter
from coding.workflows.catalogue import active_in, open_suggester
from coding.workflows.coded import labels_of
from coding.workflows.frames import todays

MODEL = "(the model)"


def assign(database: Database, group: Group, coders: Sequence[str], overlap: int, each: int = 0, seed: int = 0) -> str:
    """A new round, drawn at random from the undecided responses: `overlap` for all of them, and `each` more apiece."""
    coders = list(dict.fromkeys(filter(None, map(str.strip, coders))))
    if not coders or min(overlap, each) < 0 or not overlap + each or (overlap and len(coders) < 2):
        raise SurveyCoderError("A round needs responses to share out, and an overlap needs two coders. Name them.")
    with database.write() as db:
        free = set(responses.keys(db, group.id, Filter(statuses=UNDECIDED)))
        free -= {assignment.key for assignment in blinding.assignments(db, group.id)}
        free -= set[int]().union(*(blinding.shown(db, coder, free) for coder in coders))
        if (wanted := overlap + each * len(coders)) > len(free):
            raise SurveyCoderError(
                f"That takes {counted(wanted, 'response')}, and {len(free):,} are undecided, unassigned and unseen by "
                "these coders. Ask for fewer."
            )
        drawn = np.random.default_rng(seed).permutation(sorted(free))[:wanted].tolist()
        shares = {coder: drawn[:overlap] + drawn[overlap + i :: len(coders)] for i, coder in enumerate(coders)}
        blinding.add_round(db, group.id, shares)
    return f"{counted(len(coders), 'coder')} have {counted(overlap + each, 'response')} each, {overlap:,} in common."


def withdraw(database: Database, group: Group, coder: str) -> str:
    """Take back what a coder has not done yet."""
    with database.write() as db:
        left = [assignment.key for assignment in blinding.assignments(db, group.id, coder) if not assignment.done]
        blinding.withdraw(db, coder, left)
    return f"{counted(len(left), 'response')} withdrawn from “{coder}”."


def progress_of_rounds(db: Connection, group: Group) -> dict[tuple[int, str], tuple[int, int]]:
    """By round and coder: done, and assigned."""
    found = blinding.assignments(db, group.id)
    done = Counter((a.round, a.coder) for a in found if a.done)
    return {who: (done[who], count) for who, count in Counter((a.round, a.coder) for a in found).items()}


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


def agreement(database: Database, group: Group, round: int | None = None, with_model: bool = False) -> Agreement:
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
    ratings = np.stack([labels_of(group, [view.get(coder, nothing) for view in shared]) for coder in coders], axis=1)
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
        row.key: (todays(group, row.codes), every)
        for audit in audits.of_group(db, group.id)
        for row in audits.frame(db, audit.id)
        if row.key in wanted
    }
    if model := active_in(database, db, group):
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
