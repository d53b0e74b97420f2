"""The record of which language model was asked what, where and when, for the methods report."""

from coding.domain.groups import Group
from coding.domain.phrases import format_count, format_names
from coding.store import replies
from coding.store.database import Database
from coding.store.replies import Run
from coding.workflows.suggestions.opinions import read_opinions


def list_runs(database: Database, group: Group) -> list[Run]:
    """Return the group's runs, oldest first. Of those that were alike and on one day, only the first is listed."""
    with database.read() as db:
        runs = replies.runs(db, group.id).values()
    distinct: dict[str, Run] = {}
    for run in runs:
        distinct.setdefault(repr(run._replace(time=run.time[:10])), run)
    return list(distinct.values())


def describe_language_models(database: Database, group: Group) -> str:
    """Return the methods paragraph's sentences on language models, or an empty string if none was asked."""
    runs = list_runs(database, group)
    if not runs:
        return ""
    with database.read() as db:
        marked = len(read_opinions(db, group))
    uses = []
    if marked:
        uses.append(f"to mark {format_count(marked, 'distinct answer')} from the codebook")
    elif any(run.asked for run in runs):
        uses.append("to mark answers, but none of its marks was kept")
    if not all(run.asked for run in runs):
        uses.append("to propose names or definitions of codes")
    models = format_names(dict.fromkeys(run.model for run in runs))
    dates = " to ".join(dict.fromkeys([runs[0].time[:10], runs[-1].time[:10]]))
    sentences = [f"We asked the language model {models} ({dates}) {' and '.join(uses)}."]
    if marked:
        sentences.append("Its marks could serve only as evidence for a model's predictions, and never as decisions.")
    remote = [run for run in runs if run.destination]
    if remote:
        is_masked = all(run.settings["contact details masked"] for run in remote)
        destinations = " and ".join(dict.fromkeys(run.destination for run in remote))
        sentences.append(f"Texts were sent to {destinations}{', with contact details masked' if is_masked else ''}.")
    else:
        sentences.append("It ran on the computer that held the data.")
    return " ".join(sentences)
