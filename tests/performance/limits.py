"""Input just past each limit, under a cap of 2 GB on memory. Linux only.

    python -m tests.performance.limits

It exits with 1 unless each is refused, by its cause, within 5 seconds.
"""

import struct
import sys
import tempfile
import zipfile
from pathlib import Path

import pandas as pd
import pyreadstat
import xlsxwriter

from coding.benchmark.second_opinion.replay_server import MODEL, completion
from coding.domain import limits
from tests.performance.measuring import large_file, measured
from tests.second_opinion.mocks import mock_server
from tests.surveys import repeating_sheet, write_csv

MOST_SECONDS, CAP = 5, 2 * 10**9


def zeros_in_zip(path, member, size, beside=()):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in beside:
            archive.writestr(name, "")
        with archive.open(member, "w", force_zip64=size > 2**31) as file:
            for _ in range(size // 10**7 + 1):
                file.write(bytes(10**7))
    return path


def understated(path):
    """Its directory says that the last member is small."""
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 1000)
    (lying := path.with_stem("understated")).write_bytes(content)
    return lying


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def cases(folder):
    rows, text = limits.RESPONSES + 1, ["--text=text"]
    yield "Rows, CSV", "rows", ["import", large_file(folder / "rows.csv", rows), *text]
    yield "Rows, JSON Lines", "rows", ["import", written(folder / "rows.jsonl", '{"text": "a"}\n' * rows), *text]
    pyreadstat.write_sav(pd.DataFrame({"text": ["a"] * rows}), folder / "rows.sav")
    yield "Rows, SPSS", "rows", ["import", folder / "rows.sav", *text]
    two = written(folder / "two.csv", "text,more\n" + "a,b\n" * (rows // 2 + 1))
    yield "Responses in two columns", "limit", ["import", two, *text, "--text=more"]
    for name, cell in (("Cells, CSV", ",12"), ("The same, each quoted", ',"12"')):
        wide = "text" + ",x" * 999 + "\n" + ("ab" + cell * 999 + "\n") * (limits.CELLS // 999)
        yield name, "cells", ["import", written(folder / "wide.csv", wide), *text]
    with xlsxwriter.Workbook(folder / "corner.xlsx") as book:
        (sheet := book.add_worksheet()).write(0, 0, "text")
        sheet.write(1_000_000, 16_000, "x")
    yield "Cells, Excel", "cells", ["import", folder / "corner.xlsx", *text]
    yield "Cells, OpenDocument", "cells", ["import", repeating_sheet(folder / "many.ods", 90_000, 1000), *text]
    for size in (limits.CHARACTERS + 1, 4 * 10**8):
        yield (
            f"A response of {size:,}",
            "characters",
            ["import", written(folder / "long.csv", "text\n" + "x" * size), *text],
        )
    many = write_csv(folder / "codes.csv", [["text", "name"], *(["a", f"c{n}"] for n in range(limits.CODES + 1))])
    yield "Codes in a file of responses", "codes", ["import", many, *text, "--codes=name"]
    yield "Codes in a codebook", "codes", ["codebook", "import", many]
    with (folder / "large.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 10**6)
    yield "File size", "limit", ["import", folder / "large.csv", *text]
    bomb = zeros_in_zip(folder / "bomb.xlsx", "xl/sharedStrings.xml", limits.UNPACKED_BYTES, ["[Content_Types].xml"])
    yield "Unpacked size", "unpacks", ["import", bomb, *text]
    yield "The same, understated", "damaged", ["import", understated(bomb), *text]
    qda_bomb = zeros_in_zip(folder / "bomb.qdpx", "project.qde", limits.UNPACKED_BYTES)
    yield "Unpacked size, REFI-QDA", "unpacks", ["codebook", "import", qda_bomb]
    for name, cause, codes in (
        ("Codes, REFI-QDA", "codes", "".join(f'<Code name="c{number}"/>' for number in range(5 * 10**6))),
        ("Depth, REFI-QDA", "damaged", '<Code name="c">' * 500 + "</Code>" * 500),
        ("Entities, REFI-QDA", "damaged", '<Code name="&e9;"/>'),
    ):
        entities = "".join(f'<!ENTITY e{level} "{f"&e{level - 1};" * 10 if level else "ha"}">' for level in range(10))
        text_of_file = f"<!DOCTYPE CodeBook [{entities}]><CodeBook><Codes>{codes}</Codes></CodeBook>"
        yield name, cause, ["codebook", "import", written(folder / "many.qdc", text_of_file)]
    archive = zeros_in_zip(folder / "bomb.scproject", "project.sqlite", limits.ARCHIVE_BYTES)
    yield "An archive's unpacked size", "unpacks", ["archive", "open", archive]
    measured("sample", folder / "project")
    model = zeros_in_zip(folder / "bomb.scmodel", "weights.safetensors", limits.MODEL_BYTES)
    yield "A model's unpacked size", "unpacks", ["model", "load", model]
    with mock_server() as mock:
        mock.chat = lambda request: completion("{" * 10**7)
        yield (
            "A language model's reply",
            "longer",
            ["language-model", "run", f"--url={mock.url}", f"--name={MODEL}", "--limit=1"],
        )


def main(folder):
    met = True
    print("| Past the limit | Seconds |\n|---|---|")
    for name, cause, arguments in cases(folder):
        arguments.insert(1 if arguments[0] == "import" else 2, folder / "project")
        run = measured(*arguments, cap=CAP)
        status = 0 if arguments[0] == "language-model" else 1  # which reports a refused reply, and goes on
        refused = (
            run.status == status and cause in run.said and "Traceback" not in run.said and "of memory" not in run.said
        )
        met &= refused and run.seconds <= MOST_SECONDS
        print(f"| {name} | {run.seconds:.1f} |{'' if refused else run.said[-500:]}", flush=True)
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
