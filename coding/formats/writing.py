"""Rows out to a file."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from coding.domain.errors import SurveyCoderError, is_full_disk
from coding.formats.cells import escape_formula
from coding.runtime.drafts import draft_of


def write_csv(out: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """UTF-8 with a byte-order mark, without which Excel garbles accents. No cell is a formula."""
    text = io.TextIOWrapper(out, encoding="utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(map(escape_formula, columns))
    writer.writerows(map(escape_formula, row) for row in rows)
    text.detach()


def write_json_lines(out: IO[bytes], records: Iterable[Mapping[str, object]]) -> None:
    # These three are line breaks to some readers, and JSON does not escape them by itself.
    breaks, encode = re.compile("[\x85\u2028\u2029]"), json.JSONEncoder(ensure_ascii=False).encode
    for record in records:
        out.write(breaks.sub(lambda found: f"\\u{ord(found[0]):04x}", encode(record)).encode() + b"\n")


@contextmanager
def open_output_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole."""
    if path.is_dir():
        raise SurveyCoderError(f"“{path}” is a folder. Name a file to write.")
    try:
        with draft_of(path) as draft, draft.open("wb") as file:
            yield file
    except OSError as error:
        remedy = "Free some space" if is_full_disk(error) else "Check its folder, and close it in other programs"
        raise SurveyCoderError(f"“{path}” could not be written: {error.strerror}. {remedy}.") from None
