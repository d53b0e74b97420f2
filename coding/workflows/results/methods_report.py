"""The methods report: one HTML file that needs nothing else. Its template is `assets/report.html`."""

from collections import Counter
from datetime import UTC, datetime

from coding import __version__
from coding.domain.decisions import Source
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.runtime.paths import ASSETS
from coding.store.database import Database
from coding.workflows.audit.predictions import describe_model
from coding.workflows.reliability.agreement import format_coefficient, measure_agreement
from coding.workflows.reliability.assignment import list_round_numbers
from coding.workflows.reliability.model_comparison import compare_model_with_coders
from coding.workflows.results.coded_table import load_complete_table
from coding.workflows.results.methods_paragraph import write_methods_paragraph
from coding.workflows.results.shares import estimate_shares
from coding.workflows.results.tally import Breakdown
from coding.workflows.second_opinion.record import list_runs
from coding.workflows.suggestions.stored_models import active_model

_SOURCE_DESCRIPTIONS = {
    Source.IMPORTED: "imported, coder not named",
    Source.BLIND: "coded blind",
    Source.ACCEPTED: "suggestion accepted",
    Source.CORRECTED: "suggestion corrected",
    Source.ADJUDICATED: "disagreement adjudicated",
    Source.PROPAGATED: "copied from an identical answer",
    Source.AUTOMATIC: "accepted unread",
    None: "not decided",
}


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
        for entry, has_text in zip(table.entries, table.state.with_text, strict=True)
        if has_text
    )
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((ASSETS / "report.html").read_text(encoding="utf-8"))
    return template.render(
        project=database.folder.name,
        group=group,
        today=datetime.now(UTC),
        version=__version__,
        paragraph=write_methods_paragraph(database, table, agreement, shares),
        counts_by_coder_and_source=counts_by_coder_and_source.most_common(),
        model=model,
        language_model_runs=list_runs(database, group),
        agreement=agreement,
        rounds=rounds,
        comparison=compare_model_with_coders(database, group),
        table=table,
        shares=shares,
        why_no_shares=why_no_shares,
        describe_model=describe_model,
        format_coefficient=format_coefficient,
    )
