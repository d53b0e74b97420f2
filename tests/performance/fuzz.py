"""Mangled tables, REFI-QDA files and replies of a language model, each into its reader and on into the parsing.

    python -m tests.performance.fuzz [MINUTES [SEED]]

It exits with 1 if anything but the product's own error comes out.
"""

import faulthandler
import json
import random
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

from coding import Project, Reading, SurveyCoderError
from coding.benchmark.second_opinion.replay_server import completion
from coding.domain.codebook import Code, Codebook
from coding.domain.responses import Response
from coding.formats.reading import read_table
from coding.language_model.chat import Chat
from coding.language_model.prompts import CodingPrompts
from coding.workflows.codebook.files import read_codes_from_file
from coding.workflows.importing.columns import RepeatedIds
from coding.workflows.importing.guessing import guess_coded_questions, guess_columns
from coding.workflows.importing.parsing import parse_table
from tests.surveys import SHARED, toy_file, zipped

PIECES = [
    *(b",", b";", b"\t", b"|", b'"', b'""', b"\n", b"\r", b"\r\n", b" ", b"\0", b"\xff\xfe", b"\xef\xbb\xbf", b"\xe9"),
    *(b"sep=;\n", b"Total", b"\n\n", b"ResponseId", b'{"ImportId":', b"Open-Ended Response", b"Respondent ID", b"V1"),
    *(b"id,question,text,", b"wave", b"status,source,coder", b"codes", b"unknown", b"(no code)", b"weight", b"1,0"),
    *(b"redcap_event_name", b"redcap_repeat_instance", b'{"', b"[", b"}", b"null", b"\\ud83d", b"R_1", b"\xc2\xb2"),
    *(
        b"['",
        b"']",
        b"/",
        b"1.250",
        b"%",
        b"#NULL!",
        b"<Code ",
        b'<Code name="">',
        b"</Code>",
        b"&e;",
        b"<think>",
        b"{",
    ),
]


def samples(folder):
    """Return the sound samples of each reader."""
    project = Project(folder / "project", create=True)
    project.import_file(toy_file(folder / "toy.csv", 4, 2), "text", id="id", codes="codes", wave="1")
    for suffix in (".csv", ".xlsx", ".sav", ".dta", ".jsonl"):
        project.export(folder / f"out{suffix}")
    project.export(folder / "names.csv", names=True)
    faults = [path for path in SHARED.parent.glob("faults/*") if path.suffix != ".md"]
    files = sorted([*folder.glob("*.*"), *SHARED.glob("exports/*"), *faults])
    project.export(folder / "out.qdpx")
    for suffix in (".qdc", ".xlsx"):
        project.codebook.export(folder / f"codes{suffix}")
    reply = {"codes": list(project.group().codebook.names[:2]), "reason": "It says so."}
    texts = [json.dumps(reply), f"<think>{{}}</think>\n```json\n{json.dumps(reply)}\n```"]
    prompts = CodingPrompts(project.group().codebook, mask=False)
    return {
        read_responses: [b"", *(path.read_bytes()[: 3000 if path.suffix == ".csv" else None] for path in files)],
        read_refi_qda: [(folder / name).read_bytes() for name in ("out.qdpx", "codes.qdc")],
        read_codebook: [path.read_bytes() for path in (folder / "codes.xlsx", *faults) if "code" in path.name[:4]],
        partial(read_reply, prompts): [json.dumps(completion(text).body).encode() for text in texts]
        + [text.encode() for text in texts],
    }


def read_responses(content, chance):
    reading = {name: chance.randint(1, 5) for name in ("header_row", "last_row") if chance.random() < 0.05}
    reading |= {"transposed": chance.random() < 0.05, "encoding": "utf-8" if chance.random() < 0.05 else None}
    table = read_table("fuzz", content, Reading(**reading))
    guess_coded_questions(table)
    repeated_ids = chance.choice(get_args(RepeatedIds))
    columns = replace(guess_columns(table), repeated_ids=repeated_ids, blank_means_no_code=chance.random() < 0.2)
    if chance.random() < 0.2:
        columns = replace(columns, codes=table.columns[-2:], code_columns=None)
    parse_table(table, columns, "", Codebook((Code("Transport", number="1"),) * chance.randint(0, 1)))


def read_refi_qda(content, chance):
    read_codes_from_file("fuzz.qdc", content)


def read_codebook(content, chance):
    read_codes_from_file("fuzz", content)


def read_reply(prompts, content, chance):
    """Have a model answer with the content: as the server's whole answer if it is JSON, or else as its message."""
    text = content.decode(errors="replace")
    try:
        answer = dict(json.loads(text)) if "choices" in text else completion(text).body
    except (ValueError, TypeError):
        answer = completion(text).body
    server = SimpleNamespace(key="", request=lambda *_: answer, silent_context=lambda _: None)
    Chat(server, "fuzz").ask(prompts.about(Response("an answer")), prompts.parse)


def mangled(content, chance):
    if content.startswith(b"PK") and chance.random() < 0.8:  # or only the zip's own checks would be tried
        with zipfile.ZipFile(BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = chance.choice([name for name in members if name.startswith("xl/")] or list(members))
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
        reader = chance.choice([read_responses, read_responses, *seeds])
        (folder / "last").write_bytes(content := mangled(chance.choice(seeds[reader]), chance))  # there after a crash
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            reader(content, chance)
            outcomes["read"] += 1
        except SurveyCoderError:
            outcomes["refused"] += 1
        except Exception as error:
            where = f"{type(error).__name__} at {traceback.extract_tb(error.__traceback__)[-1]}"
            outcomes[where] += 1
            if outcomes[where] == 1:
                print(where, error, content[:300], file=sys.stderr, flush=True)
    print(f"{outcomes.total():,} files in {minutes:g} minutes: {dict(outcomes)}")
    return set(outcomes) == {"read", "refused"}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch), *map(float, sys.argv[1:])))
