"""The `survey-coder` command."""

import io
import sys

import typer

from coding.cli import app, benchmark, codebook, data, models, statistics
from coding.cli.shared import say
from coding.domain.errors import SurveyCoderError

cli = typer.Typer(
    help="Code open-ended survey responses. Without a command, opens the app.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
codes = typer.Typer(help="Work on a group's codebook.", no_args_is_help=True)
model = typer.Typer(help="List, choose, save and load models.", no_args_is_help=True)
audit = typer.Typer(help="Plan and draw a random audit.", no_args_is_help=True)
sheet = typer.Typer(help="Blind sheets, for coders on other computers.", no_args_is_help=True)

cli.command("app")(app.app)
cli.command("import")(data.import_file)
cli.command("sample")(data.sample)
cli.command("anes")(data.anes)
cli.command("question")(data.question)
cli.command("train")(models.train)
cli.command("explain")(models.explain)
cli.command("export")(data.export)
cli.command("benchmark")(benchmark.benchmark)
cli.command("themes")(codebook.themes)
cli.command("queue")(codebook.queue)
codes.command("import")(codebook.import_codebook)
for command in (codebook.export, codebook.edit, codebook.one_code, codebook.merge, codebook.split, codebook.retire):
    codes.command()(command)
codes.command("undo")(codebook.undo)
codes.command("history")(codebook.history)
model.command("list")(models.list_models)
model.command("curve")(models.curve)
model.command("use")(models.use)
model.command("save")(models.save)
model.command("load")(models.load)
for step in (statistics.assign, statistics.agreement, statistics.auto_accept, statistics.shares, statistics.report):
    cli.command(step.__name__.replace("_", "-"))(step)
audit.command("plan")(statistics.plan)
audit.command("abandon")(statistics.abandon)
audit.command("draw")(statistics.draw)
sheet.command("write")(statistics.write_sheet)
sheet.command("import")(statistics.import_sheet)
cli.add_typer(audit, name="audit")
cli.add_typer(sheet, name="sheet")
cli.add_typer(codes, name="codebook")
cli.add_typer(model, name="model")

_REPEATABLE = ("--text", "--codes", "--keep")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows pipe cannot take every character
    try:
        cli(_spelt_out(sys.argv[1:]), prog_name="survey-coder")
    except SurveyCoderError as error:
        say(error, error=True)
        sys.exit(1)


def _spelt_out(arguments: list[str]) -> list[str]:
    """Supply the command `app`, and read `import PROJECT FILE --text a b` as `--text a --text b`."""
    commands = [info.name for info in cli.registered_commands] + [info.name for info in cli.registered_groups]
    if not arguments or arguments[0] not in (*commands, "-h", "--help"):
        return ["app", *arguments]
    if arguments[0] != "import" or any(argument.startswith("-") for argument in arguments[1:3]):
        return arguments
    spelt, option = arguments[:3], ""
    for argument in arguments[3:]:
        if argument.startswith("--"):
            option = argument
        elif option in _REPEATABLE and spelt[-1] != option:
            spelt.append(option)
        spelt.append(argument)
    return spelt
