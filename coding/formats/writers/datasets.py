"""Writing labelled variables to a file for analysis: CSV, JSON Lines, Excel, SPSS or Stata.

To add a format, put its suffix in `EXPORT_SUFFIXES` and give it a case in `write_dataset`. Then offer it in
`coding.ui.exporting.form`, and name it in the help of the `export` command and of `Project.export`.

The table of responses comes here for every format but CSV and JSON Lines, which it writes row by row.
"""

from collections.abc import Sequence
from typing import IO

from coding.domain.errors import InvalidInputError
from coding.formats.writers.excel import write_workbook
from coding.formats.writers.rows import write_csv, write_json_lines
from coding.formats.writers.spss_stata import write_spss, write_stata
from coding.formats.writers.variables import Variable, rows_of

EXPORT_SUFFIXES = (".csv", ".xlsx", ".sav", ".dta", ".jsonl")


def write_dataset(out: IO[bytes], suffix: str, variables: Sequence[Variable], notes: Sequence[Variable] = ()) -> None:
    """Write the variables in the format that `suffix` names. A workbook gets `notes` as a second sheet, Codebook."""
    names = [variable.name for variable in variables]
    match suffix.lower():
        case ".csv":
            write_csv(
                out, names, (["" if value is None else str(value) for value in row] for row in rows_of(variables))
            )
        case ".jsonl":
            write_json_lines(out, (dict(zip(names, row, strict=True)) for row in rows_of(variables)))
        case ".xlsx":
            sheets = {"Responses": variables}
            if notes:
                sheets["Codebook"] = notes
            write_workbook(out, sheets)
        case ".sav":
            write_spss(out, variables)
        case ".dta":
            write_stata(out, variables)
        case _:
            raise InvalidInputError(f"Exports are {', '.join(EXPORT_SUFFIXES)}, not “{suffix}”. Change the name.")
