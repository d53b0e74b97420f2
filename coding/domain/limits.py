"""How much the product takes. Past a limit it refuses at once, before memory runs out."""

from coding.domain.errors import SurveyCoderError

RESPONSES = 1_500_000
"""In a group, and rows in a file."""
CELLS = 50_000_000
CODES = 1_000
CHARACTERS = 30_000
"""In a response. An Excel cell holds little more."""
FILE_BYTES = 500_000_000
UNPACKED_BYTES = 1_000_000_000
"""Of a workbook, or of a table in a zip."""
ARCHIVE_BYTES = 20_000_000_000
"""Of a project's archive, unpacked."""
MODEL_BYTES = 4_000_000_000
"""Of a model file, unpacked."""


def check_bytes(name: str, size: int, unpacked: bool = False) -> None:
    if size > (most := UNPACKED_BYTES if unpacked else FILE_BYTES):
        raise SurveyCoderError(
            f"“{name}” {'unpacks to' if unpacked else 'has'} {size / 1e6:,.0f} MB, and the limit is {most / 1e6:,.0f} "
            "MB. Save only the columns that you need, or split its rows over several files."
        )


def check_shape(name: str, rows: int, columns: int = 1) -> None:
    if rows > RESPONSES:
        raise SurveyCoderError(
            f"“{name}” has more than {RESPONSES:,} rows, which is the limit. Split it over several question groups."
        )
    if rows * columns > CELLS:
        raise SurveyCoderError(
            f"“{name}” spans {rows:,} rows and {columns:,} columns, and the limit is {CELLS:,} cells. Save only the "
            "columns that you need, and clear any stray cell far from the data."
        )


def check_codes(count: int, remedy: str = "Merge some, or share them out over several question groups.") -> None:
    if count > CODES:
        raise SurveyCoderError(f"That makes more than {CODES:,} codes, which is the limit. {remedy}")
