"""A made-up survey with weights, strata and known true codes. The fixture `surveyed` is a project that holds it."""

import numpy as np

from coding import Project
from tests.surveys import exported, toy_rows, write_csv

ROWS = 900
CODED = 100  # the first rows come with their codes
TOY = toy_rows(ROWS)


def true_codes(row):
    """Return the codes that coders give a row. They also see Health in a word that the model has never met."""
    codes = set(TOY[row][1])
    if row >= CODED and row % 100 == 0:
        codes.add("Health")
    return sorted(codes)


def weight_of(row):
    return 1 + row // 2 % 3


def true_share(code, rows=range(ROWS)):
    return np.average([code in true_codes(row) for row in rows], weights=[weight_of(row) for row in rows])


def create_trained_project(folder):
    """Import the survey, in which each respondent answers two questions, and train a model on its coded rows."""
    rows = [["id", "q", "text", "codes", "w", "party", "stratum", "psu"]]
    for row, (text, codes) in enumerate(TOY):
        respondent = row // 2
        answer = text if true_codes(row) == sorted(codes) else f"{text} é nurses"
        given = (";".join(codes) or "(no code)") if row < CODED else ""
        party = "AB"[respondent % 2]
        rows.append([f"r{respondent}", f"q{row % 2}", answer, given, weight_of(row), party, row // 300, row // 20])
    project = Project(folder / "project", create=True)
    file = write_csv(folder / "in.csv", rows)
    project.import_file(
        file, "text", id="id", question="q", codes="codes", weight="w", keep=["party", "stratum", "psu"]
    )
    project.train("linear")
    return project


def code_blind(project, keys, coder="kim"):
    """Give the responses with these keys their true codes, as one coder's blind coding."""
    rows = [
        [record["id"], record["question"], record["text"], ";".join(true_codes(row)) or "(no code)"]
        for row, record in enumerate(exported(project))
        if row + 1 in keys
    ]
    file = write_csv(project.folder.parent / "blind.csv", [["id", "question", "text", "codes"], *rows])
    project.import_file(file, "text", id="id", question="question", codes="codes", coder=coder)


def complete_audit(project, size, **options):
    """Draw an audit, code all of its sample blind, and return it."""
    audit = project.audit.draw(project.folder.parent / "audit.csv", size, **options)
    code_blind(project, audit.sample)
    return audit
