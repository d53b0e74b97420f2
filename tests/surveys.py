"""Small made-up surveys, and ways to hand them to the product."""

import csv
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np

from coding.benchmark.surveys import read_survey
from coding.domain.codebook import Code, Codebook
from coding.domain.responses import Question, Response
from coding.models.base.training_set import TrainingSet

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"

EXPORTS = [  # in ../shared/data/exports: the text column, the rows, and those with text
    ("qualtrics.csv", "Q7.3", 80, 30),
    ("qualtrics_legacy.csv", "Q2", 1, 1),
    ("surveymonkey.csv", "In your own words, what would you call the part of the country you live in now?", 80, 80),
    ("redcap_simple.csv", "comments", 5, 5),
    ("spss_long_strings.sav", "string_500", 5, 3),
    ("spss_telugu.sav", "Q16br9oe_Q24br9oe", 1, 1),
    ("stata_strl.dta", "modelStrL", 8, 8),
    ("stata_strl_binary.dta", "notes", 1, 1),
    ("xlsx_title_above_header.xlsx", "Profession", 10, 10),
]
CUES = {"Taxes": ["taxes", "levy"], "Jobs": ["jobs", "wages"], "Health": ["doctors", "hospitals"]}
FILLERS = ["the", "more", "about", "we", "need", "our", "really", "think", "all", "now"]
LIKE = Question("q1", attributes=("like", "town"))
DISLIKE = Question("q2", attributes=("dislike", "town"))


def toy_rows(count=150, seed=0):
    """Return pairs of a text and its codes. A code applies exactly where one of its cue words stands."""
    random = np.random.default_rng(seed)
    rows = []
    for _ in range(count):
        codes = [code for code in CUES if random.random() < 0.4]
        words = [random.choice(CUES[code]) for code in codes] + list(random.choice(FILLERS, random.integers(2, 5)))
        rows.append((" ".join(random.permutation(words)), codes))
    return rows


def toy_set(count=150, seed=0):
    """Return toy rows as a training set, with two more codes: one on every response, and one on none."""
    rows = toy_rows(count, seed)
    responses = tuple(Response(text, [LIKE, DISLIKE][i % 2], str(i), key=i) for i, (text, _) in enumerate(rows))
    labels = np.array([[*(code in codes for code in CUES), 1, 0] for _, codes in rows], dtype=np.int8)
    return TrainingSet(responses, labels, Codebook(tuple(map(Code, [*CUES, "Always", "Never"]))))


def write_csv(path, rows, **options):
    with Path(path).open("w", encoding=options.pop("encoding", "utf-8"), newline="") as file:
        csv.writer(file, **options).writerows(rows)
    return path


def zipped(members):
    """Return the bytes of a zip file with these names and contents."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def toy_file(path, coded=120, uncoded=40):
    """Write toy rows as a CSV file, with the coded ones first."""
    rows = [["id", "text", "codes"]]
    for row, (text, codes) in enumerate(toy_rows(coded + uncoded)):
        given = (";".join(codes) or "(no code)") if row < coded else ""
        rows.append([f"r{row}", text, given])
    return write_csv(path, rows)


def exported(project, **options):
    """Export the project as JSON Lines, and return the records."""
    path = project.folder.parent / "exported.jsonl"
    project.export(path, **options)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def command(*arguments, check=True, typed="", **variables):
    """Run `survey-coder` in a process of its own, with `typed` as its input and with these environment variables."""
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "coding", *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | variables,
        input=typed,
        capture_output=True,
        encoding="utf-8",
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def anes_file(path, name, folder=SHARED / "anes2008"):
    """Write an ANES group as a user's own file, with its test rows uncoded.

    Return the options that import it, and the true codes of the test rows, by row.
    """
    group, test = read_survey(folder, name)
    rows = [
        [response.id, response.question.name, response.text, *([""] * len(labels) if held else labels)]
        for response, labels, held in zip(group.responses, group.labels, test, strict=True)
    ]
    write_csv(path, [["id", "question", "text", *group.codebook.names], *rows])
    names = np.array(group.codebook.names)
    run = f"{names[0]}:{names[-1]}"
    arguments = ["--text", "text", "--id", "id", "--question", "question", "--code-columns", run]
    return arguments, {int(row): set(names[group.labels[row] == 1]) for row in np.flatnonzero(test)}


def f1_of_export(path, truth):
    """Return the sample F1 of an export's suggestions, against the true codes by row."""
    records = [json.loads(line) for line in Path(path).read_bytes().splitlines()]
    assert all(records[row]["source"] in ("suggested", None) for row in truth)
    pairs = [(set(records[row]["codes"] or ()), codes) for row, codes in truth.items()]
    scores = [2 * len(given & true) / (len(given) + len(true)) if given or true else 1 for given, true in pairs]
    return float(np.mean(scores))


def tiny_encoder_in(folder, architecture="bert", layers=1):
    """Save a tiny untrained encoder in `folder`, and return the folder's name."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    words = ["[CLS]", "[PAD]", "[UNK]", *FILLERS, *(cue for cues in CUES.values() for cue in cues)]
    core = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, unk_token="[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    xlnet = architecture == "xlnet"  # reads its summary from the last position, so it pads on the left
    core.post_processor = processors.TemplateProcessing(
        "$A [CLS]" if xlnet else "[CLS] $A", special_tokens=[("[CLS]", 0)]
    )
    sizes = {"hidden_size": 32, "num_hidden_layers": layers, "num_attention_heads": 2, "intermediate_size": 64}
    if xlnet:
        sizes = {"d_model": 32, "n_layer": 1, "n_head": 2, "d_inner": 64}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(words), pad_token_id=1, initializer_range=0.1, **sizes
    )
    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(config)
    network.get_input_embeddings().weight.data.normal_(0, 0.3)  # training does not move them apart
    network.save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="[PAD]", unk_token="[UNK]", padding_side="left" if xlnet else "right"
    ).save_pretrained(folder)
    return str(folder)


def repeating_sheet(path, rows, columns):
    """Write an OpenDocument sheet: the header `text`, one cell repeated, and LibreOffice's padding of empty rows."""

    def row(rows, columns, text):
        cell = f'<table:table-cell table:number-columns-repeated="{columns}"'
        cell += f' office:value-type="string"><text:p>{text}</text:p></table:table-cell>' if text else "/>"
        return f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'

    table = (
        f'<table:table table:name="A">{row(1, 1, "text")}{row(rows, columns, "x")}{row(10**6, 1024, "")}</table:table>'
    )
    members = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    path.write_bytes(zipped(members | {"content.xml": f"<office:spreadsheet>{table}</office:spreadsheet>"}))
    return path
