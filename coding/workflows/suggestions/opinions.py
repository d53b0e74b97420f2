"""A language model's stored replies, as opinions on the codes as they are now."""

from collections.abc import Collection, Sequence
from functools import cache

from coding.domain.changes import successor_of
from coding.domain.codebook import Codebook
from coding.domain.decisions import CodeIds
from coding.domain.groups import Group
from coding.domain.opinions import Opinion
from coding.domain.responses import Response
from coding.models.base.cache import fingerprint
from coding.store import replies
from coding.store.database import Connection, Database


def codebook_fingerprint(codebook: Codebook) -> str:
    """Return a fingerprint of whatever a prompt says of the codes. A reply under another one is out of date."""
    codes = [(code.id, code.name, code.definition, code.parent, code.examples, code.exclusive) for code in codebook]
    return fingerprint([codes, codebook.one_code])


def replies_fact(group: Group) -> str:
    """Return the name of the fact that changes whenever the group has enough new replies to refresh its quick model."""
    return f"replies of {group.id}"


def read_opinions(
    db: Connection, group: Group, answers: Collection[int] | None = None, *, only_in_turn: bool = False
) -> dict[int, Opinion]:
    """Return the opinions on a group's answers, or on those with these hashes, by hash. A failed reply is no opinion.

    With `only_in_turn`, the replies of trials are left out. A trial picks coded answers, so its marks would make an
    audit's predictions better inside the sample than outside it, which would bias the shares.
    """
    runs = replies.runs(db, group.id)
    if not runs:
        return {}
    current = codebook_fingerprint(group.codebook)

    @cache
    def in_codebook(code_ids: CodeIds) -> CodeIds:
        return frozenset(filter(None, (successor_of(code_id, group.changes) for code_id in code_ids)))

    opinions = {}
    for reply in replies.of_group(db, group.id, answers):
        if reply.codes is not None and (reply.in_turn or not only_in_turn):
            run = runs[reply.run_id]
            opinions[reply.answer] = Opinion(
                in_codebook(reply.codes), in_codebook(run.asked), reply.reason, run.model, run.codebook == current
            )
    return opinions


def opinions_on(database: Database, group: Group, responses: Sequence[Response]) -> list[Opinion | None]:
    """Return the opinion on each of these responses, or None where there is none."""
    hashes = [response.answer_hash for response in responses]
    with database.read() as db:
        return list(map(read_opinions(db, group, hashes).get, hashes))
