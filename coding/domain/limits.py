"""The largest data that the product takes. Anything larger is refused at once, before memory runs out."""

from coding.domain.errors import InvalidInputError

RESPONSES = 1_500_000
"""The most responses in a group, and the most rows in a file."""
CELLS = 50_000_000
"""The most cells in a table."""
CODES = 1_000
"""The most codes in a codebook."""
CHARACTERS = 30_000
"""The most characters in a response. An Excel cell holds little more."""
FILE_BYTES = 500_000_000
"""The largest file that is read."""
UNPACKED_BYTES = 1_000_000_000
"""The largest unpacked size of a workbook, or of a table in a zip."""
ARCHIVE_BYTES = 20_000_000_000
"""The largest unpacked size of a project's archive."""
MODEL_BYTES = 4_000_000_000
"""The largest unpacked size of a model file."""


def check_bytes(name: str, size: int, unpacked: bool = False) -> None:
    """Raise `InvalidInputError` if the file called `name` is too large. `unpacked` says which size `size` is."""
    limit = UNPACKED_BYTES if unpacked else FILE_BYTES
    if size > limit:
        verb = "unpacks to" if unpacked else "has"
        raise InvalidInputError(
            f"“{name}” {verb} {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} "
            "MB. Save only the columns that you need, or split its rows over several files."
        )


def check_shape(name: str, rows: int, columns: int = 1) -> None:
    """Raise `InvalidInputError` if the table called `name` has too many rows or cells."""
    if rows > RESPONSES:
        raise InvalidInputError(
            f"“{name}” has more than {RESPONSES:,} rows, which is the limit. Split it over several question groups."
        )
    if rows * columns > CELLS:
        raise InvalidInputError(
            f"“{name}” spans {rows:,} rows and {columns:,} columns, and the limit is {CELLS:,} cells. Save only the "
            "columns that you need, and clear any stray cell far from the data."
        )


def check_codes(count: int, remedy: str = "Merge some, or share them out over several question groups.") -> None:
    """Raise `InvalidInputError` if `count` codes are too many for a codebook. The message ends with `remedy`."""
    if count > CODES:
        raise InvalidInputError(f"That makes more than {CODES:,} codes, which is the limit. {remedy}")
