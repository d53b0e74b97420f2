"""Commands for a language model's second opinion. Each function's docstring is its help text."""

from pathlib import Path
from typing import Annotated

import typer

from coding.cli.shared import Folder, GroupName, open_project, print_text, progress_bar

_URL_HELP = "Such as http://localhost:11434/v1. A key goes in SURVEY_CODER_API_KEY."
Url = Annotated[str | None, typer.Option("--url", metavar="URL", help=f"{_URL_HELP} By default, the last one.")]
Name = Annotated[str | None, typer.Option(metavar="MODEL", help="The model's name on the server.")]
Mask = Annotated[bool | None, typer.Option("--mask/--no-mask", help="Mask contact details first; it is remembered.")]
Consent = Annotated[bool, typer.Option("--consent", help="Agree that texts go to another computer.")]
Parallel = Annotated[int | None, typer.Option(metavar="N", help="Requests at once; 1 at first.")]
Timeout = Annotated[float | None, typer.Option(metavar="SECONDS", help="For each reply; 300 at first.")]


def find() -> None:
    """Look for Ollama, LM Studio and llama-server on this computer, and list their models."""
    from coding.language_model.server import NONE_FOUND, find_servers

    found = find_servers()
    lines = [f"{server.program}\t{server.url}\t{model}" for server in found for model in server.models]
    print_text("\n".join(lines) or NONE_FOUND)


def check(
    url: Annotated[str, typer.Option("--url", metavar="URL", help=_URL_HELP)],
    name: Name = None,
    project: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also check that its codebook fits.")] = None,
    consent: Consent = False,
    group: GroupName = None,
) -> None:
    """Check a server and a model, and say what is wrong."""
    from coding.workflows.second_opinion.connecting import check_model

    if project is None:
        print_text(check_model(None, url, name, consent=consent))
        return
    language_model = open_project(project, group).language_model
    language_model.connect(url, name, consent=consent)
    print_text(language_model.check())


def try_out(
    project: Folder,
    url: Url = None,
    name: Name = None,
    mask: Mask = None,
    consent: Consent = False,
    group: GroupName = None,
) -> None:
    """Try it on 30 answers: its agreement with people, its errors, and the time for the rest."""
    language_model = open_project(project, group).language_model
    language_model.connect(url, name, mask=mask, consent=consent)
    with progress_bar() as progress:
        trial = language_model.trial(progress=progress)
    print_text(trial)
    for code, missed, added in trial.errors:
        print_text(f"missed {missed:2}, added {added:2}  {code}")


def run(
    project: Folder,
    url: Url = None,
    name: Name = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Ask about this many answers at most.")] = None,
    parallel: Parallel = None,
    timeout: Timeout = None,
    mask: Mask = None,
    consent: Consent = False,
    group: GroupName = None,
) -> None:
    """Ask once about each distinct answer. Run it again to resume; the next `train` uses the replies."""
    language_model = open_project(project, group).language_model
    language_model.connect(url, name, mask=mask, parallel=parallel, timeout=timeout, consent=consent)
    with progress_bar() as progress:
        coverage = language_model.run(limit, progress=progress)
    print_text(coverage)


def status(project: Folder, group: GroupName = None) -> None:
    """Count the replies, and list the runs."""
    language_model = open_project(project, group).language_model
    print_text(language_model.coverage())
    for each in language_model.runs():
        print_text(f"{each.time}\t{each.model}\t{each.url}\t{each.destination or 'this computer'}")


def name_themes(project: Folder, group: GroupName = None) -> None:
    """Find themes, and list a proposed name for each."""
    opened = open_project(project, group)
    print_text(opened.language_model.connect(), error=True)
    with progress_bar() as progress:
        themes = opened.codebook.themes(progress=progress)
        names = opened.language_model.name_themes(themes, progress=progress)
    for name, theme in zip(names, themes.themes, strict=True):
        print_text(f"{theme.size:6,}  {name}: {', '.join(theme.words)}")


def define(project: Folder, code: str, group: GroupName = None) -> None:
    """Draft a code's definition, for you to edit and save with `codebook edit`."""
    language_model = open_project(project, group).language_model
    print_text(language_model.connect(), error=True)
    print_text(language_model.draft_definition(code))


def disconnect(
    project: Folder,
    delete_replies: Annotated[bool, typer.Option("--delete-replies", help="The group's replies go too.")] = False,
    group: GroupName = None,
) -> None:
    """Forget the server, and withdraw every consent."""
    language_model = open_project(project, group).language_model
    if delete_replies:
        print_text(language_model.delete_replies())
    print_text(language_model.disconnect())
