"""The methods report: one HTML file that needs nothing else. Its template is `assets/report.html`."""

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
from coding.workflows.audit.frames import AuditFrame
from coding.workflows.audit.sampling import describe_model
from coding.workflows.reliability.agreement import Agreement, measure_agreement
from coding.workflows.reliability.assignment import list_round_numbers
from coding.workflows.results.coded_table import CodedTable, load_complete_table
from coding.workflows.results.shares import Results, estimate_shares, has_intervals
from coding.workflows.results.tally import Breakdown
from coding.workflows.suggestions.stored_models import StoredModel, active_model

_SOURCE_DESCRIPTIONS = {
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
    """Return a coefficient of agreement with its interval, such as "0.81 (0.74 to 0.88)"."""
    value, low, high = coefficient
    return "undefined" if value is None else f"{value:.2f} ({low:.2f} to {high:.2f})"


def render_methods_report(database: Database, group: Group) -> str:
    """Return the group's methods report as HTML. If the shares cannot be estimated, the report says why."""
    from jinja2 import Environment

    table = load_complete_table(database, group)
    model = active_model(database, group)
    agreement = measure_agreement(database, group)
    rounds = {number: measure_agreement(database, group, number) for number in list_round_numbers(database, group)}
    shares = None
    why_no_shares = ""
    try:
        shares = estimate_shares(table, Breakdown())
    except SurveyCoderError as error:
        why_no_shares = str(error)
    counts_by_coder_and_source = Counter(
        (entry.standing.coder, _SOURCE_DESCRIPTIONS[entry.standing.source])
        for entry, has_text in zip(table.entries, table.with_text, strict=True)
        if has_text
    )
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((ASSETS / "report.html").read_text(encoding="utf-8"))
    return template.render(
        project=database.folder.name,
        group=group,
        today=datetime.now(UTC),
        version=__version__,
        paragraph=_write_methods_paragraph(table, model, agreement, shares),
        counts_by_coder_and_source=counts_by_coder_and_source.most_common(),
        model=model,
        agreement=agreement,
        rounds=rounds,
        table=table,
        shares=shares,
        why_no_shares=why_no_shares,
        describe_model=describe_model,
        format_coefficient=format_coefficient,
    )


def _write_methods_paragraph(
    table: CodedTable, model: StoredModel | None, agreement: Agreement, shares: Results | None
) -> str:
    """Return a paragraph for a paper. It has only the sentences that the project bears out."""
    total = int(table.with_text.sum())
    group = table.group
    sentences = [
        f"We coded {format_count(total, 'open-ended response')} to {format_count(len(group.questions), 'question')} "
        f"with a codebook of {format_count(len(group.codebook), 'code')}, using Survey Coder {__version__}.",
        _describe_sources(table, total),
    ]
    if table.purged:
        erased = format_count(table.purged, "further respondent")
        sentences.append(f"The responses of {erased} in the project were erased.")
    sentences.append(_describe_agreement(agreement))
    sentences += map(_describe_audit, table.frames)
    for acceptance in (audit.acceptance for audit in table.audits if audit.acceptance):
        sentences.append(
            f"By Learn then Test (Angelopoulos et al., 2021), {acceptance['accepted']:,} predictions were accepted "
            f"unread, of which at most {acceptance['error_bound']:.1%} had a wrong set of codes, with 95% confidence."
        )
    if model and not table.frames:
        sentences.append(f"The model was {describe_model(model)}.")
    if shares:
        if table.frames and has_intervals(shares):
            sentences.append(
                "Shares were corrected for the model's errors by a difference estimator, with score intervals."
            )
        sentences += shares.notes
    return " ".join(sentences)


def _describe_sources(table: CodedTable, total: int) -> str:
    counts = {
        "came with existing codes": table.count(Source.IMPORTED),
        "were coded by people who saw no suggestion": table.count(Source.BLIND),
        "were coded by people who saw a model's suggestion": table.count(Source.ACCEPTED, Source.CORRECTED),
        "were adjudicated after coders disagreed": table.count(Source.ADJUDICATED),
        "took the codes of an identical answer": table.count(Source.PROPAGATED),
        "were coded by a model and not read": table.count(Source.AUTOMATIC),
    }
    counts["have no final codes"] = max(total - sum(counts.values()), 0)
    clauses = [f"{count:,} {_inflect(predicate, count)}" for predicate, count in counts.items() if count]
    return f"Of these, {'; '.join(clauses)}."


def _inflect(plural_predicate: str, count: int) -> str:
    return plural_predicate if count > 1 else plural_predicate.replace("were ", "was ").replace("have ", "has ")


def _describe_agreement(agreement: Agreement) -> str:
    alpha, kappa = agreement.overall
    if alpha.value is None:
        return "Agreement between coders was not measured."
    coders = f"at least two of {len(agreement.coders)}" if len(agreement.coders) > 2 else "two"
    return (
        f"On {format_count(agreement.responses, 'response')} that {coders} coders coded blind, and before "
        f"adjudication, Krippendorff's alpha over all codes was {format_coefficient(alpha)} and Cohen's kappa "
        f"{format_coefficient(kappa)}, with 95% intervals in brackets."
    )


def _describe_audit(frame: AuditFrame) -> str:
    audit = frame.audit
    sample = "a simple random sample"
    if audit.by_respondent:
        sample = "the responses of a simple random sample of respondents"
    return (
        f"The model was {audit.model}. Its predictions were frozen for {format_count(len(frame.keys), 'response')} "
        f"that nobody had decided, and {sample} ({format_count(len(audit.sample), 'response')}) was coded blind."
    )
