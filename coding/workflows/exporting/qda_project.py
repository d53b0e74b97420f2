"""The whole project for NVivo, MAXQDA or ATLAS.ti: a case for each respondent, and a document for each response."""

from typing import IO

from coding.domain.groups import Group
from coding.domain.masking import MaskedText, mask_contacts
from coding.domain.responses import Respondent, distinct_ids
from coding.formats import refi_qda
from coding.formats.refi_qda import Case, Note, QdaCode, Selection, TextSource
from coding.store import groups, responses
from coding.store.database import Database
from coding.store.respondents import exclusions, records
from coding.store.respondents.variables import variable_wordings
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.workflows.codebook.exchange import to_qda_codes
from coding.workflows.exporting.columns import ExportOptions, final_codes, without_contacts
from coding.workflows.quotations.marking import list_memos, list_quotations
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.stored_models import active_model


def write_qda_project(database: Database, out: IO[bytes], options: ExportOptions) -> int:
    """Write every group as one REFI-QDA project, and return the number of documents."""
    builder = _ProjectBuilder(database, options)
    for group in builder.groups:
        builder.add_group(group)
    cases = list(builder.cases.values())
    refi_qda.write_project(out, database.folder.name, builder.top_codes, cases, builder.notes, builder.wordings)
    return sum(len(case.sources) for case in cases)


class _ProjectBuilder:
    def __init__(self, database: Database, options: ExportOptions) -> None:
        self.database = database
        self.options = options
        with database.read() as db:
            self.groups = groups.all_groups(db)
            self.wordings = variable_wordings(db)
            self.excluded = exclusions.of_group(db, None)
            self.ids = distinct_ids(records.within(db, records.Scope()).values())
        self.top_codes: list[QdaCode] = []
        self.cases: dict[Respondent, Case] = {}
        self.notes: list[Note] = []

    def add_group(self, group: Group) -> None:
        """Add a group's codes, under a heading of its name if there are several groups, and all that refers to them."""
        top_codes, codes = to_qda_codes(group.codebook)
        if len(self.groups) > 1 and top_codes:
            top_codes = [QdaCode(group.name, is_codable=False, children=top_codes)]
        self.top_codes += top_codes
        sources = self._add_responses(group, codes)
        for marked in list_quotations(self.database, group):
            quotation = marked.masked() if self.options.mask else marked
            selection = Selection(quotation.start, quotation.end, [codes[quotation.code]], quotation.coder, "Quotation")
            sources[quotation.response.key].selections.append(selection)
        for memo in list_memos(self.database, group):
            about = sources.get(memo.response.key) if memo.response else codes[memo.code or ""]
            if about:
                text = mask_contacts(memo.text) if self.options.mask else memo.text
                self.notes.append(Note(f"Memo {memo.number} on {about.name}", text, memo.coder))
                about.notes.append(self.notes[-1])

    def _add_responses(self, group: Group, codes: dict[str, QdaCode]) -> dict[int, TextSource]:
        """Add a document for each response with text, with its final codes on the whole of it. Return them by key."""
        model = None
        if self.options.suggestions:
            complete_suggestions(self.database, group)
            model = active_model(self.database, group)
        with self.database.read() as db:
            entries = list(responses.entries(db, group.id, Filter(statuses=WITH_TEXT)))
        sources = {}
        for entry in entries:
            response = entry.response
            text = MaskedText(response.text).text if self.options.mask else response.text
            case = self._case_of(without_contacts(entry, group) if self.options.mask else entry)
            question = f"{group.name} {response.question.name}" if len(self.groups) > 1 else response.question.name
            source = TextSource(f"{case.name}, {question}", text, response.question.wording)
            given, _, origin = final_codes(entry, model.known_codes if model else None)
            if given:
                author = entry.standing.coder or f"({origin})"
                given_codes = [codes[name] for name in group.codebook.names_of(given)]
                source.selections.append(Selection(0, len(text), given_codes, author, f"Source: {origin}"))
            case.sources.append(source)
            sources[response.key] = source
        return sources

    def _case_of(self, entry: Entry) -> Case:
        respondent = entry.response.respondent
        if respondent not in self.cases:
            values = {"wave": respondent.wave} if respondent.wave else {}
            if self.excluded:
                values["excluded"] = str(int(respondent in self.excluded))
            self.cases[respondent] = Case(" ".join(filter(None, [self.ids[respondent], respondent.wave])), values)
        case = self.cases[respondent]
        for name, value in entry.kept.items():
            case.values.setdefault(f"{name} (kept)" if name in ("wave", "excluded") else name, value)
        return case
