"""What the commands share: common arguments, the progress bar, and plain printing."""

import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coding.domain.errors import InvalidInputError
from coding.domain.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

    from coding.api.project import Project

Folder = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
GroupName = Annotated[str | None, typer.Option("--group", help="Needed where the project has several groups.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="Of the random draw.")]
Census = Annotated[bool, typer.Option("--census", help="The respondents are everybody: no sampling error.")]
DesignColumn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Of the survey's design; adds sampling error.")
]
AsJson = Annotated[bool, typer.Option("--json", help="For programs.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]
DataFile = Annotated[Path, typer.Argument(help="CSV, Excel, OpenDocument, SPSS, Stata or JSON Lines.")]
Weight = Annotated[str | None, typer.Option(metavar="COLUMN", help="The survey weight.")]
Keep = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Carry into results and exports; may be repeated.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="Of a workbook, if it is not found by itself.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1250, if accents come out wrong.")]
HeaderRow = Annotated[int | None, typer.Option(metavar="N", min=1, help="The row of column names, if it is not found.")]
LastRow = Annotated[int | None, typer.Option(metavar="N", min=2, help="The last row of data, if it is not found.")]
TrialSeconds = Annotated[float | None, typer.Option(help="Processor time for each trial of a search.")]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but the tab and the line feed
_EXAMPLE_PAIR = "Finished=False"
_LOG_STEPS = 10  # a log gets a line of progress at every tenth
_QUIET_SECONDS = 5  # a log gets no line for the first step until then, so that a quick refusal stands alone


def open_project(folder: Path, group: str | None = None, create: bool = False) -> "Project":
    """Open a project. The library is imported only now, to keep --help quick."""
    from coding.api.project import Project

    return Project(folder, group, create=create)


def print_text(text: object, error: bool = False) -> None:
    """Print to standard output or standard error. Control characters in users' text never reach the terminal."""
    print(_CONTROL_CHARACTERS.sub(" ", str(text)), file=sys.stderr if error else sys.stdout)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress on standard error: as a bar in a terminal, and as a line at every tenth in a log.

    A message that ends in a full stop is a notice. It is printed once, on a line of its own.
    """
    from rich.console import Console

    console = Console(stderr=True)
    printed_notices: set[str] = set()
    with _terminal_bar(console) if console.is_terminal else nullcontext(_progress_logger()) as show_progress:

        def report(done: float, message: str) -> None:
            if message.endswith(".") and message not in printed_notices:
                printed_notices.add(message)
                print_text(message, error=True)
            else:
                show_progress(done, message)

        yield report


@contextmanager
def _terminal_bar(console: "Console") -> Iterator[Progress]:
    from rich import progress

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda done, message: bar.update(task, completed=done, description=message)


def _progress_logger() -> Progress:
    started = time.monotonic()
    printed_steps: set[int] = set()

    def log_progress(done: float, message: str) -> None:
        step = int(done * _LOG_STEPS)
        is_under_way = step >= 1 or time.monotonic() - started > _QUIET_SECONDS
        if is_under_way and step not in printed_steps:
            printed_steps.add(step)
            print_text(f"{done:4.0%} {message}", error=True)

    return log_progress


def option_hint(arguments: Sequence[str]) -> str:
    """Name the options that stand for these arguments of the library, such as `--last-row` for `last_row`."""
    options = " or ".join(f"--{argument.replace('_', '-')}" for argument in arguments)
    return f"Use the option {options}."


def split_pair(option: str, pair: str, example: str = _EXAMPLE_PAIR) -> tuple[str, str]:
    """Return the variable and the value of an option's VARIABLE=VALUE."""
    variable, equals, value = pair.partition("=")
    if not equals:
        raise InvalidInputError(f"{option} takes a name and its value, such as {example}, not “{pair}”.")
    return variable, value


def parse_pairs(option: str, pairs: list[str] | None, example: str = _EXAMPLE_PAIR) -> dict[str, str]:
    """Return the value of each VARIABLE=VALUE, by variable."""
    return dict(split_pair(option, pair, example) for pair in pairs or ())
