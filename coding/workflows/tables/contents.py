"""What goes into a document beside its tables: the methods, the coders' agreement, the quotations and the codebook."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from coding.domain.groups import Group
from coding.domain.masking import mask_contacts
from coding.store.database import Database
from coding.workflows.quotations.marking import list_quotations
from coding.workflows.reliability.agreement import measure_agreement
from coding.workflows.reliability.study_agreement import AgreementRow, measure_study_agreement
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.methods_paragraph import write_methods_paragraph
from coding.workflows.results.shares import estimate_shares
from coding.workflows.tables.banner import Study

_REFERENCES = {
    "Angelopoulos et al., 2021": "Angelopoulos, A. N., Bates, S., Candès, E. J., Jordan, M. I., & Lei, L. (2021). "
    "Learn then test: Calibrating predictive algorithms to achieve risk control. arXiv:2110.01052.",
    "Bilder and Loughin, 2004": "Bilder, C. R., & Loughin, T. M. (2004). Testing for marginal independence between two "
    "categorical variables with multiple responses. Biometrics, 60(1), 241–248.",
    "Zou and Donner, 2008": "Zou, G. Y., & Donner, A. (2008). Construction of confidence limits about effect measures: "
    "A general approach. Statistics in Medicine, 27(10), 1693–1702.",
}


def references_of(text: str) -> list[str]:
    """Return the full references of the works that a methods section cites."""
    return [reference for citation, reference in _REFERENCES.items() if citation in text]


class QuotedAnswer(NamedTuple):
    """A quotation, ready to print."""

    group: str
    code: str
    text: str
    source: str
    """Who said it: the chosen variables or, without any, the respondent's id."""


@dataclass(frozen=True)
class Contents:
    """Everything that a workbook or a document holds."""

    project: str
    study: Study
    agreement: list[AgreementRow]
    quotations: list[QuotedAnswer]
    database: Database

    @classmethod
    def of(cls, database: Database, study: Study) -> Self:
        """Gather what goes with a study's tables."""
        for name in study.settings.quote_with:
            if not any(source.find_variable(name) for source in study.sources):
                study.sources[0].require_variable(name)
        agreement = measure_study_agreement(database, [source.group for source in study.sources])
        quotations = [quoted for source in study.sources for quoted in _quoted_answers(database, source, study)]
        return cls(database.folder.name, study, agreement, quotations, database)

    @property
    def groups(self) -> list[Group]:
        """The groups that have tables."""
        return [source.group for source in self.study.sources]

    def masked(self, text: str) -> str:
        """Return a text that may quote a respondent, without contact details if the user asked for that."""
        return mask_contacts(text) if self.study.settings.mask else text

    def methods(self) -> dict[str, str]:
        """Return the methods paragraph of each group, by its name."""
        paragraphs = {}
        for source in self.study.sources:
            breakdown = replace(self.study.settings.breakdown(where={}), counting="codes")
            agreement = measure_agreement(self.database, source.group)
            shares = estimate_shares(source, breakdown)
            paragraphs[source.group.name] = write_methods_paragraph(self.database, source, agreement, shares)
        return paragraphs

    @property
    def comparison_methods(self) -> str:
        """The sentences on how the tables compare subgroups, or an empty string if they compare none."""
        tables = self.study.tables
        if not any(
            row.p is not None or any(cell.above for cell in row.cells) for table in tables for row in table.rows
        ):
            return ""
        sentences = (
            "Two subgroups were taken to differ where the 95% interval of their difference, recovered from their own "
            "intervals (Zou and Donner, 2008), left out zero."
        )
        if self.study.settings.correction != "none":
            sentences += (
                " The notes under the tables name the correction for multiple comparisons that was then applied."
            )
        if any(row.p is not None for table in tables for row in table.rows):
            sentences += (
                " Tests across all subgroups use Pearson's statistic, summed over the codes, with the second-order "
                "correction of Rao and Scott (Bilder and Loughin, 2004)."
            )
        return sentences


def _quoted_answers(database: Database, source: CodedTable, study: Study) -> list[QuotedAnswer]:
    """Return the quotations of the responses that the tables count."""
    marked = list_quotations(database, source.group)
    if not marked:
        return []
    settings = study.settings
    is_counted = source.counted & source.passes(settings.where)
    levels = {name: source.levels(name) for name in filter(None, map(source.find_variable, settings.quote_with))}
    quoted = []
    for quotation, row in zip(marked, source.state.rows_of([each.response.key for each in marked]), strict=True):
        if not is_counted[row] or quotation.response.key in study.hidden:
            continue
        values = [f"{name}: {each.names[each.of_row[row]]}" for name, each in levels.items()]
        who = "; ".join(values) or f"respondent {quotation.response.id}"
        if settings.mask:
            quoted.append(QuotedAnswer(source.group.name, quotation.code, quotation.masked().text, mask_contacts(who)))
        else:
            quoted.append(QuotedAnswer(source.group.name, quotation.code, quotation.text, who))
    return quoted
