"""A group's precision, worked out in the background so that coding goes on meanwhile."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from coding.domain.groups import Group
from coding.store import audits, decisions, purging
from coding.store.counts import responses as response_counts
from coding.store.database import Database
from coding.store.history import imports
from coding.store.respondents import exclusions
from coding.workflows.results.precision import Outlook, read_outlook
from coding.workflows.suggestions.opinions import replies_fact
from coding.workflows.suggestions.stored_models import list_models

_DECISIONS_PER_REFRESH = 25  # between rounds; each moves the intervals only a little
_WORKER = ThreadPoolExecutor(1, thread_name_prefix="outlook")
_LOCK = threading.Lock()
_latest: dict[tuple[Path, int], tuple[object, Future[Outlook]]] = {}
"""By project and group: the situation that was last asked about, and its outlook."""


def latest_outlook(database: Database, group: Group, *, seconds: float | None = 0) -> Outlook | None:
    """Return the group's outlook, or None if it is not ready within `seconds`. It is worked out when due."""
    situation = _situation(database, group)
    with _LOCK:
        known_situation, outlook = _latest.get((database.folder, group.id), (None, None))
        if outlook is None or known_situation != situation or (outlook.done() and outlook.exception()):
            failed = outlook if outlook and known_situation == situation else None
            if outlook:
                outlook.cancel()
            outlook = _WORKER.submit(_read_on_one_core, database, group)
            _latest[database.folder, group.id] = (situation, outlook)
            if failed:
                return failed.result()  # raises its error once, while the new attempt runs
    wait([outlook], seconds)
    return outlook.result() if outlook.done() and not outlook.cancelled() else None


def _read_on_one_core(database: Database, group: Group) -> Outlook:
    """Leave the other cores to the review card. With every core busy, its encoder's threads wait for each other."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, user_api="blas"):
        return read_outlook(database, group)


def _situation(database: Database, group: Group) -> object:
    """Return a value that changes whenever the outlook has changed enough to be worked out again."""
    with database.read() as db:
        rounds = audits.of_group(db, group.id)
        is_between_rounds = all(audit.complete for audit in rounds)
        counts = response_counts.status_counts(db, group.id)
        return (
            [model.id for model in list_models(database, group) if not model.replaceable],
            group.codebook,
            group.weight,
            [(audit.id, audit.time) for audit in rounds if audit.complete],
            is_between_rounds and decisions.latest_id(db) // _DECISIONS_PER_REFRESH,
            sum(counts.values()),
            exclusions.of_group(db, group.id),
            imports.all_imports(db),
            purging.count(db),
            db.fact(replies_fact(group)),
        )
