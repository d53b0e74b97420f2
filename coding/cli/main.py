"""The `survey-coder` command: the list of its subcommands, and how arguments are read and errors are shown."""

import io
import sys
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperGroup

from coding import __version__
from coding.cli import (
    app,
    backups,
    benchmark,
    codebook,
    coders,
    data,
    history,
    language_model,
    models,
    respondents,
    statistics,
    tables,
)
from coding.cli.shared import option_hint, print_text
from coding.domain.errors import SurveyCoderError, user_message
from coding.runtime.error_log import log_error
from coding.runtime.memory import reduce_garbage_collection

Command = Callable[..., None]


class _Family(NamedTuple):
    """Several commands under one name, such as `audit plan` and `audit draw`."""

    help: str
    commands: Mapping[str, Command]


# --help lists the commands in this order, which is the order of the work.
_COMMANDS: Mapping[str, Command | _Family] = {
    "app": app.app,
    "import": data.import_file,
    "import-study": data.import_study,
    "sample": data.sample,
    "anes": data.anes,
    "imports": _Family("List imports, and take one back.", {"list": history.list_imports, "undo": history.undo_import}),
    "question": data.question,
    "respondents": _Family(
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
    "codebook": _Family(
        "Work on a group's codebook.",
        {
            "import": codebook.import_codebook,
            "export": codebook.export,
            "edit": codebook.edit,
            "one-code": codebook.one_code,
            "merge": codebook.merge,
            "split": codebook.split,
            "move": codebook.move,
            "retire": codebook.retire,
            "undo": codebook.undo,
            "redo": codebook.redo,
            "history": codebook.history,
        },
    ),
    "train": models.train,
    "explain": models.explain,
    "model": _Family(
        "List, choose, save and load models.",
        {
            "list": models.list_models,
            "curve": models.curve,
            "use": models.use,
            "save": models.save,
            "load": models.load,
        },
    ),
    "language-model": _Family(
        "Ask a language model for a second opinion.",
        {
            "find": language_model.find,
            "check": language_model.check,
            "try": language_model.try_out,
            "run": language_model.run,
            "status": language_model.status,
            "name-themes": language_model.name_themes,
            "define": language_model.define,
            "disconnect": language_model.disconnect,
        },
    ),
    "queue": codebook.queue,
    "assign": coders.assign,
    "sheet": _Family(
        "Blind sheets, for coders on other computers.",
        {"write": coders.write_sheet, "import": coders.import_sheet},
    ),
    "agreement": coders.agreement,
    "settle": coders.settle,
    "audit": _Family(
        "Plan and draw the rounds of the random sample.",
        {"plan": statistics.plan, "draw": statistics.draw, "abandon": statistics.abandon},
    ),
    "auto-accept": statistics.auto_accept,
    "shares": statistics.shares,
    "variable": tables.variable,
    "new-themes": tables.new_themes,
    "quotation": _Family(
        "Find, mark and list quotations.",
        {
            "propose": tables.propose_quotations,
            "find": tables.find_quotations,
            "add": tables.add_quotation,
            "list": tables.list_quotations,
            "remove": tables.remove_quotation,
        },
    ),
    "memo": _Family(
        "Notes on codes and responses.",
        {"add": tables.add_memo, "list": tables.list_memos, "remove": tables.remove_memo},
    ),
    "tables": tables.tables,
    "report": statistics.report,
    "export": data.export,
    "group": _Family(
        "List, rename and delete question groups.",
        {"list": history.list_groups, "rename": history.rename_group, "delete": history.delete_group},
    ),
    "deleted": _Family(
        "Recover deleted groups and questions.", {"list": history.list_deleted, "recover": history.recover_deleted}
    ),
    "project": _Family(
        "Rename, delete and recover a whole project.",
        {"rename": history.rename_project, "delete": history.delete_project, "recover": history.recover_project},
    ),
    "backup": _Family(
        "List, make and restore backups.",
        {"list": backups.list_backups, "create": backups.create, "restore": backups.restore},
    ),
    "archive": _Family("A whole project as one file.", {"write": backups.write_archive, "open": backups.open_archive}),
    "account": _Family(
        "A lab server's accounts.",
        {"add": app.add_account, "list": app.list_accounts, "remove": app.remove_account},
    ),
    "fetch-weights": models.fetch_weights,
    "doctor": app.doctor,
    "benchmark": benchmark.benchmark,
}
_TOP_LEVEL_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")
_APP_OPTIONS = ("--port", "--no-browser", "--host", "--public-name")
_REPEATABLE_OPTIONS = ("--text", "--codes", "--keep")
_TYPO_SIMILARITY = 0.75  # a first argument this similar to a command is taken for a typo, and not for a project


class _GroupInWorkOrder(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)


def _build_cli() -> typer.Typer:
    root = typer.Typer(
        cls=_GroupInWorkOrder,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name, entry in _COMMANDS.items():
        if isinstance(entry, _Family):
            family = typer.Typer(help=entry.help, no_args_is_help=True)
            for inner_name, command in entry.commands.items():
                family.command(inner_name)(command)
            root.add_typer(family, name=name)
        else:
            root.command(name)(entry)
    return root


cli = _build_cli()


@cli.callback(invoke_without_command=True)
def _read_top_level_options(
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Code open-ended survey responses. Without a command, opens the app."""
    if version:
        print_text(f"survey-coder {__version__}")
        raise typer.Exit


def main() -> None:
    """Run the command. An error that the user can put right is printed as one message, with exit status 1."""
    reduce_garbage_collection()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows pipe cannot take every character
    try:
        cli(expand_shorthands(sys.argv[1:]), prog_name="survey-coder")
    except Exception as error:
        message = user_message(error)
        if message is None:
            log_error("running a command", error)
            raise
        if isinstance(error, SurveyCoderError) and error.argument:
            message += f" {option_hint([error.argument])}"
        print_text(message, error=True)
        sys.exit(1)


def expand_shorthands(arguments: list[str]) -> list[str]:
    """Expand the shorthands: supply the command `app`, and read `--text a b` as `--text a --text b`."""
    first = arguments[0] if arguments else ""
    is_typo = get_close_matches(first, _COMMANDS, cutoff=_TYPO_SIMILARITY) and not Path(first).exists()
    if (first not in (*_COMMANDS, *_TOP_LEVEL_OPTIONS) and not is_typo) or _is_project_named_like_command(arguments):
        return ["app", *arguments]
    if first == "import":
        return _repeat_options(arguments, positional_count=3)  # import PROJECT FILE
    if arguments[:2] == ["respondents", "join"]:
        return _repeat_options(arguments, positional_count=4)  # respondents join PROJECT FILE
    return arguments


def _is_project_named_like_command(arguments: list[str]) -> bool:
    """Return whether the arguments open a project whose folder is called, for example, `project` or `tables`."""
    following = arguments[1] if len(arguments) > 1 else ""
    is_for_app = not following or following.startswith(_APP_OPTIONS)
    return is_for_app and arguments[0] != "app" and (Path(arguments[0]) / "project.sqlite").is_file()


def _repeat_options(arguments: list[str], positional_count: int) -> list[str]:
    """Put a repeatable option before each of its values, provided that all the positional arguments come first."""
    expanded = arguments[:positional_count]
    if any(argument.startswith("-") for argument in expanded):
        return arguments
    option = ""
    for argument in arguments[positional_count:]:
        if argument.startswith("--"):
            option = argument
        elif option in _REPEATABLE_OPTIONS and expanded[-1] != option:
            expanded.append(option)
        expanded.append(argument)
    return expanded
