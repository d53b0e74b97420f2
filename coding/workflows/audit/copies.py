"""Giving a drawn answer's codes to everybody else who gave that answer."""

from collections.abc import Collection

from coding.domain.decisions import Action, Decision, Source
from coding.domain.groups import Group
from coding.store import audits, decisions, responses
from coding.store.database import Connection
from coding.store.responses import Filter


def copy_sampled_codes(db: Connection, group: Group, decided: Collection[int] | None = None) -> None:
    """Copy the codes of each complete round to the identical answers that nobody has read.

    A round under way is passed over, since a copy would show its codes to other coders. With `decided`, only the
    rounds that hold one of those responses are looked at. Undoing a sampled decision undoes its copies too.
    """
    for audit in audits.of_group(db, group.id):
        if not audit.complete or (decided is not None and set(audit.sample).isdisjoint(decided)):
            continue
        targets = audits.unread_identical_answers(db, audit.id)
        for response, standing, *_ in list(responses.entries(db, group.id, Filter(keys=tuple(targets)))):
            latest = decisions.log(db, response.key)[-1]
            for key in targets[response.key]:
                copy = Decision(
                    response=key,
                    action=Action.CODE,
                    codes=standing.codes,
                    judged=standing.judged,
                    coder=latest.coder,
                    source=Source.PROPAGATED,
                    batch=latest.batch or latest.request,
                )
                decisions.append(db, copy, group.changes)
