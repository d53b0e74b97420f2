"""The `survey-coder` command."""

import io
import sys
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from coding import __version__
from coding.cli import app, backups, benchmark, codebook, data, models, respondents, statistics
from coding.cli.shared import option_hint, print_text
from coding.domain.errors import SurveyCoderError, user_message
from coding.runtime.error_log import log_error
from coding.runtime.memory import reduce_garbage_collection

Command = Callable[..., None]

# In the order of the work. A pair is a family of commands, with what it is for.
_COMMANDS: Mapping[str, Command | tuple[str, Mapping[str, Command]]] = {
    "app": app.app,
    "import": data.import_file,
    "sample": data.sample,
    "anes": data.anes,
    "question": data.question,
    "respondents": (
        "Join variables to respondents; exclude or purge them.",
        {
            "join": respondents.join,
            "exclude": respondents.exclude,
            "include": respondents.include,
            "excluded": respondents.excluded,
            "purge": respondents.purge,
        },
    ),
    "themes": codebook.themes,
    "codebook": (
        "Work on a group's codebook.",
        {
            "import": codebook.import_codebook,
            "export": codebook.export,
            "edit": codebook.edit,
            "one-code": codebook.one_code,
            "merge": codebook.merge,
            "split": codebook.split,
            "retire": codebook.retire,
            "undo": codebook.undo,
            "history": codebook.history,
        },
    ),
    "train": models.train,
    "explain": models.explain,
    "model": (
        "List, choose, save and load models.",
        {
            "list": models.list_models,
            "curve": models.curve,
            "use": models.use,
            "save": models.save,
            "load": models.load,
        },
    ),
    "queue": codebook.queue,
    "assign": statistics.assign,
    "sheet": (
        "Blind sheets, for coders on other computers.",
        {"write": statistics.write_sheet, "import": statistics.import_sheet},
    ),
    "agreement": statistics.agreement,
    "audit": (
        "Plan and draw a random audit.",
        {"plan": statistics.plan, "draw": statistics.draw, "abandon": statistics.abandon},
    ),
    "auto-accept": statistics.auto_accept,
    "shares": statistics.shares,
    "report": statistics.report,
    "export": data.export,
    "backup": (
        "List, make and restore backups.",
        {"list": backups.list_backups, "create": backups.create, "restore": backups.restore},
    ),
    "archive": ("A whole project as one file.", {"write": backups.write_archive, "open": backups.open_archive}),
    "account": (
        "A lab server's accounts.",
        {"add": app.add_account, "list": app.list_accounts, "remove": app.remove_account},
    ),
    "fetch-weights": models.fetch_weights,
    "benchmark": benchmark.benchmark,
}
_OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")
_REPEATABLE = ("--text", "--codes", "--keep")


class _InOrder(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)


cli = typer.Typer(
    cls=_InOrder,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _name, _entry in _COMMANDS.items():
    if isinstance(_entry, tuple):
        cli.add_typer(_family := typer.Typer(help=_entry[0], no_args_is_help=True), name=_name)
        for _inner, _command in _entry[1].items():
            _family.command(_inner)(_command)
    else:
        cli.command(_name)(_entry)


@cli.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False) -> None:
    """Code open-ended survey responses. Without a command, opens the app."""
    if version:
        print_text(f"survey-coder {__version__}")
        raise typer.Exit


def main() -> None:
    reduce_garbage_collection()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows pipe cannot take every character
    try:
        cli(_spelt_out(sys.argv[1:]), prog_name="survey-coder")
    except Exception as error:
        if (message := user_message(error)) is None:
            log_error("running a command", error)
            raise
        if isinstance(error, SurveyCoderError) and error.argument:
            message += f" {option_hint([error.argument])}"
        print_text(message, error=True)
        sys.exit(1)


def _spelt_out(arguments: list[str]) -> list[str]:
    """Supply the command `app`, and read `import PROJECT FILE --text a b` as `--text a --text b`."""
    first = arguments[0] if arguments else ""
    mistyped = get_close_matches(first, _COMMANDS, cutoff=0.75) and not Path(first).exists()
    if first not in (*_COMMANDS, *_OWN_OPTIONS) and not mistyped:
        return ["app", *arguments]
    start = 3 if first == "import" else 4 if arguments[:2] == ["respondents", "join"] else len(arguments)
    if any(argument.startswith("-") for argument in arguments[:start]):
        return arguments
    spelt, option = arguments[:start], ""
    for argument in arguments[start:]:
        if argument.startswith("--"):
            option = argument
        elif option in _REPEATABLE and spelt[-1] != option:
            spelt.append(option)
        spelt.append(argument)
    return spelt
