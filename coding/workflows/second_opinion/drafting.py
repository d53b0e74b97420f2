"""Help with the codebook: names for themes, and drafts of definitions. Nothing is stored until the user saves it."""

from collections.abc import Collection, Sequence

from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress
from coding.language_model import prompts
from coding.store import replies
from coding.store.database import Database
from coding.store.replies import Run
from coding.workflows.codebook.themes import Theme
from coding.workflows.second_opinion.connecting import Link
from coding.workflows.second_opinion.trial import list_coded_answers
from coding.workflows.suggestions.opinions import opinions_on

_ANSWERS_SHOWN = 8  # of a theme, or with a code, or without it


def name_themes(
    database: Database, group: Group, link: Link, themes: Sequence[Theme], progress: Progress = no_progress
) -> list[str]:
    """Return a proposed name for each theme."""
    requests = [prompts.naming_prompt(theme.typical[:_ANSWERS_SHOWN], mask=link.choice.mask) for theme in themes]
    _record(database, group, link, requests[0])
    names: list[str] = []
    for request in requests:
        progress(len(names) / len(themes), "Naming the themes")
        names.append(link.chat.ask(request, prompts.parse_name))
    return names


def draft_definition(database: Database, group: Group, link: Link, name: str, hidden: Collection[int] = ()) -> str:
    """Return a draft of a code's definition, from answers that people coded. Those on which it erred come first."""
    code = group.code(name)
    judged = [entry for entry in list_coded_answers(database, group, hidden) if code.id in entry.standing.judged]
    opinions = opinions_on(database, group, [entry.response for entry in judged])
    erred_on = {
        entry.response.key
        for entry, opinion in zip(judged, opinions, strict=True)
        if opinion and (code.id in opinion.marked) != (code.id in entry.standing.codes)
    }
    judged.sort(key=lambda entry: entry.response.key not in erred_on)
    given = [entry.response.text for entry in judged if code.id in entry.standing.codes] + list(code.examples)
    withheld = [entry.response.text for entry in judged if code.id not in entry.standing.codes]
    request = prompts.defining_prompt(
        code, group.codebook, given[:_ANSWERS_SHOWN], withheld[:_ANSWERS_SHOWN], mask=link.choice.mask
    )
    _record(database, group, link, request)
    return link.chat.ask(request, prompts.parse_definition)


def _record(database: Database, group: Group, link: Link, request: prompts.Prompt) -> None:
    settings = link.chat.settings | {"contact details masked": link.choice.mask}
    run = Run(link.choice.name, link.chat.server.url, link.destination, request.instructions, settings, "", frozenset())
    with database.write() as db:
        replies.add_run(db, group.id, run)
