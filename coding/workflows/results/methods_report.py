"""The methods report: one HTML file that needs nothing else."""

from collections import Counter
from datetime import UTC, datetime

from coding import __version__
from coding.domain.decisions import Source
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.runtime.paths import ASSETS
from coding.stats.agreement import Coefficient
from coding.store.database import Database
from coding.workflows.audit.sampling import describe_model
from coding.workflows.reliability.agreement import Agreement, measure_agreement
from coding.workflows.reliability.assignment import progress_of_rounds
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.shares import Breakdown, Results, estimate_shares
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.stored_models import StoredModel, active_model

HOW = {
    Source.IMPORTED: "imported, coder not named",
    Source.BLIND: "coded blind",
    Source.ACCEPTED: "suggestion accepted",
    Source.CORRECTED: "suggestion corrected",
    Source.ADJUDICATED: "disagreement adjudicated",
    Source.PROPAGATED: "copied from an identical answer",
    Source.AUTOMATIC: "accepted unread, under the error bound",
    None: "not decided",
}


def format_coefficient(coefficient: Coefficient) -> str:
    value, low, high = coefficient
    return "undefined" if value is None else f"{value:.2f} ({low:.2f} to {high:.2f})"


def methods_report(database: Database, group: Group) -> str:
    from jinja2 import Environment

    complete_suggestions(database, group)
    table, model, agreed = (
        CodedTable.of(database, group),
        active_model(database, group),
        measure_agreement(database, group),
    )
    with database.read() as db:
        rounds = sorted({number for number, _ in progress_of_rounds(db, group)})
    try:
        shares, why_not = estimate_shares(table, Breakdown()), ""
    except SurveyCoderError as error:
        shares, why_not = None, str(error)
    ways = Counter(
        (e.standing.coder, HOW[e.standing.source])
        for e, text in zip(table.entries, table.with_text, strict=True)
        if text
    )
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(
        (ASSETS / "report.html").read_text(encoding="utf-8")
    )
    return template.render(
        project=database.folder.name,
        group=group,
        today=datetime.now(UTC),
        version=__version__,
        paragraph=methods_paragraph(table, model, agreed, shares),
        ways=sorted(ways.items(), key=lambda way: -way[1]),
        model=model,
        described=describe_model,
        agreement=agreed,
        rounds={number: measure_agreement(database, group, number) for number in rounds},
        with_interval=format_coefficient,
        table=table,
        shares=shares,
        why_not=why_not,
    )


def methods_paragraph(table: CodedTable, model: StoredModel | None, agreed: Agreement, shares: Results | None) -> str:
    """Every sentence is there only if the project bears it out."""
    total, count = int(table.with_text.sum()), table.count
    said = [
        f"We coded {format_count(total, 'open-ended response')} to {format_count(len(table.group.questions), 'question')} "
        f"with a codebook of {format_count(len(table.group.codebook), 'code')}, using Survey Coder {__version__}."
    ]
    parts = [
        (count(Source.IMPORTED), "came with existing codes"),
        (count(Source.BLIND), "were coded by people who saw no suggestion"),
        (count(Source.ACCEPTED, Source.CORRECTED), "were coded by people who saw a model's suggestion"),
        (count(Source.ADJUDICATED), "were adjudicated after coders disagreed"),
        (count(Source.PROPAGATED), "took the codes of an identical answer"),
        (count(Source.AUTOMATIC), "were coded by a model and not read"),
    ]
    parts.append((max(total - sum(number for number, _ in parts), 0), "have no final codes"))
    said.append(
        "Of these, " + "; ".join(f"{number:,} {_agreeing(what, number)}" for number, what in parts if number) + "."
    )
    if table.purged:
        said.append(f"The responses of {format_count(table.purged, 'further respondent')} in the project were erased.")
    if agreed.overall[0].value is not None:
        who = f"at least two of {len(agreed.coders)}" if len(agreed.coders) > 2 else "two"
        alpha, kappa = map(format_coefficient, agreed.overall)
        said.append(
            f"On {format_count(agreed.responses, 'response')} that {who} coders coded "
            f"blind, and before adjudication, Krippendorff's alpha over all codes was {alpha} and Cohen's kappa "
            f"{kappa}, with 95% intervals in brackets."
        )
    else:
        said.append("Agreement between coders was not measured.")
    for frame in table.frames:
        drawn = (
            "the responses of a simple random sample of respondents"
            if frame.audit.by_respondent
            else "a simple random sample"
        )
        said.append(
            f"The model was {frame.audit.model}. Its predictions were frozen for "
            f"{format_count(len(frame.keys), 'response')} that nobody had decided, and {drawn} "
            f"({format_count(len(frame.audit.sample), 'response')}) was coded blind."
        )
    for accepted in filter(None, (audit.acceptance for audit in table.audits)):
        said.append(
            f"By Learn then Test (Angelopoulos et al., 2021), {accepted['accepted']:,} predictions were accepted "
            f"unread, of which at most {accepted['error_bound']:.1%} had a wrong set of codes, with 95% confidence."
        )
    if model and not table.frames:
        said.append(f"The model was {describe_model(model)}.")
    if shares and table.frames and any(share.low is not None for share in shares.codes.values()):
        said.append("Shares were corrected for the model's errors by a difference estimator, with score intervals.")
    return " ".join(said + (shares.notes if shares else []))


def _agreeing(predicate: str, number: int) -> str:
    return predicate if number > 1 else predicate.replace("were ", "was ").replace("have ", "has ")
