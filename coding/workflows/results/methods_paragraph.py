"""The methods paragraph for a paper. It has only sentences that the project bears out, and no advice."""

from coding import __version__
from coding.domain.decisions import Source
from coding.domain.phrases import format_count
from coding.store import audits, decisions
from coding.store.database import Database
from coding.workflows.audit.auto_accept import describe_bound
from coding.workflows.audit.predictions import describe_model
from coding.workflows.audit.state import AuditState
from coding.workflows.reliability.agreement import Agreement, format_coefficient
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.shares import Results, has_intervals
from coding.workflows.second_opinion.record import describe_language_models
from coding.workflows.suggestions.stored_models import active_model, list_models

_SOURCE_CLAUSES = {
    "came with existing codes": (Source.IMPORTED,),
    "were coded by people with no suggestion in view": (Source.BLIND,),
    "were coded by people with a suggestion or earlier codes in view": (Source.ACCEPTED, Source.CORRECTED),
    "were adjudicated after coders disagreed": (Source.ADJUDICATED,),
    "took the codes of an identical answer": (Source.PROPAGATED,),
    "were coded by a model and not read": (Source.AUTOMATIC,),
}


def write_methods_paragraph(database: Database, table: CodedTable, agreement: Agreement, shares: Results | None) -> str:
    """Return the paragraph. `shares` is None if they cannot be estimated yet."""
    state = table.state
    group = table.group
    responses = format_count(int(state.with_text.sum()), "open-ended response")
    sentences = [
        f"We analysed {responses} to {format_count(len(group.questions), 'question')} with a codebook of "
        f"{format_count(len(group.codebook), 'code')}, using Survey Coder {__version__}.",
        _describe_sources(state),
        _describe_suggestions(database, table),
        describe_language_models(database, group),
    ]
    if table.purged:
        erased = format_count(table.purged, "further respondent")
        sentences.append(f"The responses of {erased} in the project were erased.")
    sentences.append(_describe_agreement(agreement))
    sentences += _describe_sample(database, state)
    sentences += _describe_predictions(database, table, shares)
    if shares:
        sentences += [note for note in shares.notes if note != shares.advice]
    return " ".join(filter(None, sentences))


def _describe_sources(state: AuditState) -> str:
    counts = {
        clause: int((state.has_source(*sources) & state.with_text).sum()) for clause, sources in _SOURCE_CLAUSES.items()
    }
    counts["have no final codes"] = int(state.with_text.sum()) - sum(counts.values())
    clauses = [f"{count:,} {_inflect(predicate, count)}" for predicate, count in counts.items() if count]
    return f"Of these, {'; '.join(clauses)}." if clauses else ""


def _inflect(plural_predicate: str, count: int) -> str:
    return plural_predicate if count > 1 else plural_predicate.replace("were ", "was ").replace("have ", "has ")


def _describe_suggestions(database: Database, table: CodedTable) -> str:
    """Name the models whose suggestions coders had in view. Quick models replace each other, so some may be gone."""
    state = table.state
    with database.read() as db:
        used = decisions.suggesting_models(db, state.group.id)
    if not used or not state.has_source(Source.ACCEPTED, Source.CORRECTED).any():
        return ""
    models = list_models(database, state.group)
    quick = next((model for model in models if model.replaceable), None)
    gone = len(used) - sum(model.id in used for model in models)
    is_retrained = quick is not None and gone and not table.purged  # an erasure deletes models of any kind
    names = [describe_model(model) for model in models if model.id in used and not (is_retrained and model is quick)]
    if quick and is_retrained:
        names.append(f"a quick model that was retrained as coding went on, and ended as {describe_model(quick)}")
    elif gone:
        names.append(f"{format_count(gone, 'model')} that the project no longer holds")
    return f"The suggestions came from {' and from '.join(names)}."


def _describe_agreement(agreement: Agreement) -> str:
    alpha, kappa = agreement.overall
    if not agreement.responses:
        return "Agreement between coders was not measured."
    coders = f"at least two of {len(agreement.coders)}" if len(agreement.coders) > 2 else "two"
    basis = f"On {format_count(agreement.responses, 'response')} that {coders} coders coded blind"
    if alpha.value is None:
        return f"{basis}, agreement is undefined, because no code varied."
    return (
        f"{basis}, and before adjudication, Krippendorff's alpha over all codes was {format_coefficient(alpha)} and "
        f"Cohen's kappa {format_coefficient(kappa)}, with 95% intervals in brackets."
    )


def _describe_sample(database: Database, state: AuditState) -> list[str]:
    if not state.in_use:
        return []
    sampled = state.keys[state.sampled & state.with_text].tolist()
    whole = " of whole respondents" if all(audit.by_respondent for audit in state.in_use) else ""
    sentences = [
        f"A random sample{whole} with {format_count(len(sampled), 'response')} was drawn in "
        f"{format_count(len(state.in_use), 'round')} with known probabilities, and coded blind."
    ]
    with database.read() as db:
        seen = audits.count_seen_before(db, sampled)
    if seen:
        sentences.append(f"For {seen:,} of these, the coder had been shown a suggestion at an earlier time.")
    return sentences


def _describe_predictions(database: Database, table: CodedTable, shares: Results | None) -> list[str]:
    """Describe the models that have a part in the final codes or in the shares, and no other."""
    state = table.state
    sentences = []
    if state.has_source(Source.AUTOMATIC).any():
        for acceptance in (audit.acceptance for audit in state.audits if audit.acceptance):
            model = f" of {acceptance['model']}" if "model" in acceptance else ""
            sentences.append(
                f"Predictions{model} were accepted unread by Learn then Test (Angelopoulos et al., 2021): with 95% "
                f"confidence, {describe_bound(acceptance, 'the responses then accepted')}."
            )
    if not shares or state.is_read[table.counted].all():
        return sentences
    if table.predictions and has_intervals(shares):
        sentences.append(
            "Shares were estimated from predictions for every response, corrected by the sample with a difference "
            f"estimator, and have score intervals. The predictions came from {table.predictions.description}."
        )
    elif suggesting := active_model(database, table.group):
        sentences.append(f"Where nobody had decided, the shares count the suggestions of {describe_model(suggesting)}.")
    return sentences
