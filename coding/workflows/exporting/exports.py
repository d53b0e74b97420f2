"""The table of exports, from which the API and the app both choose.

To add an export, write a module that builds its columns, and add an entry to `EXPORTS`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.groups import Group
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress
from coding.formats.refi_qda import PROJECT_SUFFIX
from coding.formats.writers.datasets import write_dataset
from coding.formats.writers.variables import Variable
from coding.store.database import Database
from coding.workflows.exporting.by_respondent import codebooks_of_all_groups, respondent_variables
from coding.workflows.exporting.by_response import export_responses
from coding.workflows.exporting.columns import ExportOptions, with_source_types
from coding.workflows.exporting.history import history_variables
from coding.workflows.exporting.qda_project import write_qda_project
from coding.workflows.exporting.regression import regression_variables
from coding.workflows.projects.question_groups import require_group
from coding.workflows.review.blind_view import BlindView


@dataclass(frozen=True, kw_only=True)
class ExportRequest:
    """What to export from, and how."""

    database: Database
    group_name: str | None
    """None stands for the project's only group. An export of all groups ignores it."""
    suffix: str
    """The file's suffix, such as `.csv`, which chooses the format."""
    options: ExportOptions
    progress: Progress = no_progress
    blind_view: BlindView | None = None
    """What to hide from the coder who asked. Only an export that `respects_blind_view` reads it."""

    def require_group(self) -> Group:
        """Return the group to export, or raise an error if the name does not identify one."""
        return require_group(self.database, self.group_name)


@dataclass(frozen=True, kw_only=True)
class Export:
    """One kind of export: how it is written, which options it takes, and what it reveals to a coder."""

    title: str
    description: str
    file_stem: str
    """The end of a download's file name, before the suffix."""
    write: Callable[[ExportRequest, IO[bytes]], int]
    """Writes the file, and returns its number of rows."""
    accepts_names: bool = False
    """Whether it takes `ExportOptions.names`."""
    accepts_suggestions: bool = False
    """Whether it takes `ExportOptions.suggestions`."""
    covers_all_groups: bool = False
    respects_blind_view: bool = False
    """Whether it can hide what a coder is to code blind. If not, the app withholds it until that coding is done."""
    reveals_predictions: bool = False
    """Whether it always holds the model's predictions, so that whoever downloads it can no longer code blind."""
    only_suffix: str = ""
    """The suffix of the one format that it has, if it is no table."""


def _write_responses(request: ExportRequest, out: IO[bytes]) -> int:
    group = request.require_group()
    return export_responses(
        request.database, group, out, request.suffix, request.options, request.progress, request.blind_view
    )


def _write_respondents(request: ExportRequest, out: IO[bytes]) -> int:
    variables = respondent_variables(request.database, request.options)
    return _write_variables(request, out, variables, codebooks_of_all_groups(request.database))


def _write_history(request: ExportRequest, out: IO[bytes]) -> int:
    variables = history_variables(request.database, request.require_group(), mask=request.options.mask)
    return _write_variables(request, out, variables)


def _write_regression(request: ExportRequest, out: IO[bytes]) -> int:
    variables = regression_variables(request.database, request.require_group(), mask=request.options.mask)
    return _write_variables(request, out, variables)


def _write_variables(
    request: ExportRequest, out: IO[bytes], variables: Sequence[Variable], codebook: Sequence[Variable] = ()
) -> int:
    write_dataset(out, request.suffix, with_source_types(request.database, variables), codebook)
    return len(variables[0].values)


EXPORTS: Mapping[str, Export] = {
    "responses": Export(
        title="One row per response",
        description="Each with its final codes, and variables such as the weight.",
        file_stem="codes",
        write=_write_responses,
        accepts_names=True,
        accepts_suggestions=True,
        respects_blind_view=True,
    ),
    "respondents": Export(
        title="One row per respondent",
        description="All the project's questions side by side, with the same variables.",
        file_stem="respondents",
        write=_write_respondents,
        accepts_names=True,
        accepts_suggestions=True,
        covers_all_groups=True,
    ),
    "history": Export(
        title="Decision history",
        description="Every decision, skip and undo, with who and when.",
        file_stem="history",
        write=_write_history,
    ),
    "regression": Export(
        title="For regression",
        description="Predictions, sampled codes and inclusion probabilities, for dsl or ppi_py.",
        file_stem="regression",
        write=_write_regression,
        reveals_predictions=True,
    ),
    "qda": Export(
        title="For NVivo, MAXQDA or ATLAS.ti",
        description="All groups as a REFI-QDA project, with cases, codes, quotations and memos.",
        file_stem="project",
        write=lambda request, out: write_qda_project(request.database, out, request.options),
        accepts_suggestions=True,
        covers_all_groups=True,
        only_suffix=PROJECT_SUFFIX,
    ),
}
"""Every export, by the name that `Project.export` takes as `what`, in the order in which the app offers them."""


def write_export(name: str, request: ExportRequest, out: IO[bytes]) -> int:
    """Write the export with that name to `out`, and return its number of rows."""
    if name not in EXPORTS:
        raise NotFoundError(f"There is no export called “{name}”. Choose from {format_names(EXPORTS)}.")
    if name == "responses" and request.suffix.lower() == PROJECT_SUFFIX:
        name = "qda"
    export = EXPORTS[name]
    if export.only_suffix not in ("", request.suffix.lower()):
        raise InvalidInputError(f"That export is a {export.only_suffix} file, not “{request.suffix}”. Change the name.")
    if request.options.names and not export.accepts_names:
        raise InvalidInputError(f"The export “{name}” cannot put code names in one column. Leave that option out.")
    if request.options.suggestions and not export.accepts_suggestions:
        raise InvalidInputError(f"The export “{name}” cannot be filled with suggestions. Leave that option out.")
    return export.write(request, out)
