"""Writing rows as CSV or JSON Lines, and opening the file that they go to."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from coding.domain.errors import InvalidInputError, StorageError, is_full_disk
from coding.formats.cells import escape_formula
from coding.runtime.drafts import draft_of

# These three are line breaks to some readers, and JSON does not escape them by itself.
_UNICODE_LINE_BREAK = re.compile("[\x85\u2028\u2029]")


def write_csv(out: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write rows as CSV, with formulas escaped.

    The encoding is UTF-8 with a byte-order mark, without which Excel garbles accents.
    """
    text = io.TextIOWrapper(out, encoding="utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(map(escape_formula, columns))
    writer.writerows(map(escape_formula, row) for row in rows)
    text.detach()


def write_json_lines(out: IO[bytes], records: Iterable[Mapping[str, object]]) -> None:
    """Write each record as one line of JSON, in UTF-8."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for record in records:
        line = _UNICODE_LINE_BREAK.sub(_escape_for_json, encode(record))
        out.write(line.encode() + b"\n")


def _escape_for_json(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


@contextmanager
def open_output_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for writing that takes the place of `path` only once it is complete."""
    path = path.expanduser()
    if path.is_dir():
        raise InvalidInputError(f"“{path}” is a folder. Name a file to write.")
    try:
        with draft_of(path) as draft, draft.open("wb") as file:
            yield file
    except OSError as error:
        remedy = "Free some space" if is_full_disk(error) else "Check its folder, and close it in other programs"
        raise StorageError(f"“{path}” could not be written: {error.strerror}. {remedy}.") from None
