"""What the commands share: common arguments, the progress bar, and plain printing."""

import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coding.domain.progress import Progress

if TYPE_CHECKING:
    from coding.api.project import Project

Folder = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
GroupName = Annotated[str | None, typer.Option("--group", help="Needed where the project has several groups.")]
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


def open_project(folder: Path, group: str | None = None, create: bool = False) -> "Project":
    from coding.api.project import Project

    return Project(folder, group, create=create)


def print_text(text: object, error: bool = False) -> None:
    """Users' text stays text: control characters never reach the terminal."""
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", str(text)), file=sys.stderr if error else sys.stdout)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error: a bar in a terminal, and a line at every tenth in a log."""
    from rich import progress
    from rich.console import Console

    console, started = Console(stderr=True), time.monotonic()
    said: set[object] = set()
    text = progress.TextColumn("{task.description}", markup=False)
    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn(), text
    with progress.Progress(*columns, console=console, transient=True) if console.is_terminal else nullcontext() as bar:
        task = bar.add_task("Starting", total=1) if bar else progress.TaskID(0)

        def report(done: float, message: str) -> None:
            under_way = done >= 0.1 or time.monotonic() - started > 5  # so that a quick refusal stands alone
            if message.endswith(".") and message not in said:
                said.add(message)
                print_text(message, error=True)
            elif bar:
                bar.update(task, completed=done, description=message)
            elif under_way and int(done * 10) not in said:
                said.add(int(done * 10))
                print_text(f"{done:4.0%} {message}", error=True)

        yield report


def option_hint(arguments: Sequence[str]) -> str:
    """Name the options that stand for these arguments of the library, such as `--last-row` for `last_row`."""
    options = " or ".join(f"--{argument.replace('_', '-')}" for argument in arguments)
    return f"Use the option {options}."
