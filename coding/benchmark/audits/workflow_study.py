"""The advised workflow once, through the command line and with the default model."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from coding.benchmark.audits.simulation import with_text_only
from coding.benchmark.audits.study import budget_for, pooled_kappa
from coding.benchmark.results import Cell, Result
from coding.benchmark.surveys import scratch_project
from coding.domain.decisions import Source
from coding.domain.labels import YES, CodeSets
from coding.formats.writers.rows import write_csv
from coding.models.base.cache import Cache
from coding.samples.anes import CodedSurvey
from coding.stats.sampling import planning
from coding.stats.sampling.intervals import Rows
from coding.workflows.audit.auto_accept import USUAL_KAPPA

_ROUNDS = 3


class _Researcher:
    """Runs the commands on one project, and codes whatever they ask for with the survey's own codes."""

    def __init__(self, survey: CodedSurvey, folder: Path) -> None:
        self._survey = survey
        self._folder = folder
        self._rows = {(response.id, response.question.name): row for row, response in enumerate(survey.responses)}
        self.decisions = 0

    def run(self, command: str, *arguments: object) -> str:
        """Run a command on the project, and return what it prints."""
        words = [sys.executable, "-m", "coding", *command.split(), str(self._folder), *map(str, arguments)]
        return subprocess.run(words, check=True, capture_output=True, encoding="utf-8").stdout

    def code(self, identities: list[tuple[str, str]]) -> None:
        """Import the true codes of the responses with these ids and questions."""
        names = self._survey.codebook.names
        rows = [self._rows[identity] for identity in identities]
        cells = [
            [*identity, self._survey.responses[row].text, *map(str, self._survey.labels[row])]
            for identity, row in zip(identities, rows, strict=True)
        ]
        with (self._folder / "coded.csv").open("wb") as file:
            write_csv(file, ["id", "question", "text", *names], cells)
        columns = ["--text=text", "--id=id", "--question=question", f"--code-columns={names[0]}:{names[-1]}"]
        self.run("import", self._folder / "coded.csv", *columns, "--coder=replay")
        self.decisions += len(rows)

    def code_round(self, size: int, seed: int) -> None:
        """Draw a round and code it."""
        self.run("audit draw", self._folder / "round.csv", f"--size={size}", f"--seed={seed}")
        with (self._folder / "round.csv").open(encoding="utf-8-sig", newline="") as file:
            self.code([(row["id"], row["question"]) for row in csv.DictReader(file)])

    def accept(self) -> tuple[list[tuple[str, str]], dict[str, float]]:
        """Accept at the usual kappa. Return what is left to review, the least sure first, and the measures."""
        self.run("auto-accept", f"--min-kappa={USUAL_KAPPA}")
        self.run("export", self._folder / "codes.jsonl")
        records = [json.loads(line) for line in (self._folder / "codes.jsonl").read_bytes().splitlines()]
        accepted = np.array([record["source"] == Source.AUTOMATIC for record in records])
        given = self._sets(records)
        queue = self.run("queue", "--order=least-sure", f"--limit={len(records)}")
        left = [(cells[0], cells[1]) for cells in (line.split("\t") for line in queue.split("\n") if line)]
        measures = {"decided": (self.decisions + len(left)) / len(records)}
        if accepted.any():
            measures["kappa"] = pooled_kappa(self._survey.labels[accepted] == YES, given[accepted])
        return left, measures

    def _sets(self, records: list[dict[str, Any]]) -> CodeSets:
        names = self._survey.codebook.names
        return np.array([[name in (record["codes"] or ()) for name in names] for record in records])


def study_workflow(survey: CodedSurvey, test: Rows, cell: Cell, cache: Cache) -> Result:
    """Code the budget in three rounds, train, and measure the shares and what can be accepted."""
    survey = with_text_only(survey)
    truth = (survey.labels == YES).mean(axis=0)
    with scratch_project(survey, np.zeros(len(survey.labels), dtype=bool)) as project:
        researcher = _Researcher(survey, project.database.folder)
        researcher.run("train", "--effort=quick")
        for _ in range(_ROUNDS):
            researcher.code_round(budget_for(len(survey.labels)) // _ROUNDS, cell.seed)
        researcher.run("train", f"--seed={cell.seed}")

        shares = json.loads(researcher.run("shares", "--json"))["codes"]
        low, high = (np.array([shares[name][end] for name in survey.codebook.names]) for end in ("low", "high"))
        everyone = np.ones(len(survey.labels))
        scores = {
            "worth": planning.worth_against_hand(truth, (high - low) / 2, researcher.decisions, everyone),
            "held": float(((low <= truth) & (truth <= high))[truth >= planning.COMMON_SHARE].mean()),
        }
        left, first = researcher.accept()
        if len(left) > 1:
            researcher.code(left[: len(left) // 2])
        _, second = researcher.accept()
    return Result(cell, scores | first | {f"{name} twice": value for name, value in second.items()})
