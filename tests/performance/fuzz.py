"""Mangled files into the detection of kind, encoding, separator, header and columns, and on into the parsing.

    python -m tests.performance.fuzz [MINUTES [SEED]]

It exits with 1 if anything but the product's own error comes out.
"""

import faulthandler
import random
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from io import BytesIO
from pathlib import Path

from coding import Project, Reading, SurveyCoderError
from coding.domain.codebook import Codebook
from coding.formats.reading import read_table
from coding.workflows.importing.guessing import guess_columns
from coding.workflows.importing.parsing import parse_table
from tests.surveys import SHARED, toy_file, zipped

PIECES = [
    *(b",", b";", b"\t", b"|", b'"', b'""', b"\n", b"\r", b"\r\n", b" ", b"\0", b"\xff\xfe", b"\xef\xbb\xbf", b"\xe9"),
    *(b"sep=;\n", b"Total", b"\n\n", b"ResponseId", b'{"ImportId":', b"Open-Ended Response", b"Respondent ID", b"V1"),
    *(b"id,question,text,", b"wave", b"status,source,coder", b"codes", b"unknown", b"(no code)", b"weight", b"1,0"),
    *(b"redcap_event_name", b"redcap_repeat_instance", b'{"', b"[", b"}", b"null", b"\\ud83d", b"R_1", b"\xc2\xb2"),
]


def samples(folder):
    project = Project(folder / "project", create=True)
    project.import_file(toy_file(folder / "toy.csv", 4, 2), "text", id="id", codes="codes", wave="1")
    for suffix in (".csv", ".xlsx", ".sav", ".dta", ".jsonl"):
        project.export(folder / f"out{suffix}")
    project.export(folder / "names.csv", names=True)
    files = [*folder.glob("*.*"), *SHARED.glob("exports/*")]
    return [b"", *(path.read_bytes()[: 3000 if path.suffix == ".csv" else None] for path in sorted(files))]


def mangled(content, chance):
    if content.startswith(b"PK") and chance.random() < 0.8:  # or only the zip's own checks would be tried
        with zipfile.ZipFile(BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = chance.choice([name for name in members if name.startswith("xl/")])
        return zipped(members | {name: mangled(members[name], chance)})
    content = bytearray(content)
    for _ in range(chance.choice([1, 2, 5, 20])):
        at = chance.randint(0, min(len(content), chance.choice([100, 1000, len(content)])))
        new = chance.choice(
            [chance.choice(PIECES), chance.choice(PIECES), chance.randbytes(1), b"", content[at // 2 : at]]
        )
        content[at : at + chance.choice([0, 0, len(new), len(new), 30, len(content) * (chance.random() < 0.2)])] = new
    return bytes(content)


def main(folder, minutes=10, seed=0):
    seeds, chance, outcomes = samples(folder), random.Random(seed), Counter()
    deadline = time.monotonic() + 60 * minutes
    while time.monotonic() < deadline:
        (folder / "last").write_bytes(content := mangled(chance.choice(seeds), chance))  # there after a crash
        rows = {name: chance.randint(1, 5) for name in ("header_row", "last_row") if chance.random() < 0.05}
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            table = read_table("fuzz", content, Reading(**rows))
            parse_table(table, guess_columns(table), "", Codebook())
            outcomes["read"] += 1
        except SurveyCoderError:
            outcomes["refused"] += 1
        except Exception as error:
            where = f"{type(error).__name__} at {traceback.extract_tb(error.__traceback__)[-1]}"
            outcomes[where] += 1
            if outcomes[where] == 1:
                print(where, error, rows, content[:300], file=sys.stderr, flush=True)
    print(f"{outcomes.total():,} files in {minutes:g} minutes: {dict(outcomes)}")
    return set(outcomes) == {"read", "refused"}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch), *map(float, sys.argv[1:])))
