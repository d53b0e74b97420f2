"""Doing things to a project in a random order, and comparing it with the plain model after each."""

import random
from collections import Counter
from itertools import count

from coding import Project
from tests.history.plain_model import Event, final, replay
from tests.surveys import read_csv, write_csv

GROUPS = ("a", "b")
QUESTIONS = ("like", "dislike")
IDS = ("1", "2", "3")
CODERS = ("ann", "kim")
STEPS = {
    "import_rows": 6,
    "review": 8,
    "settle": 5,
    "undo_review": 1,
    "add_code": 2,
    "merge": 3,
    "split": 3,
    "rename": 1,
    "export": 2,
    "import_own_export": 4,
    "exclude": 1,
    "join": 1,
    "take_back": 2,
    "delete": 1,
    "recover": 3,
}
"""Each step, with its relative frequency. A step that does not apply just now returns False."""


class RandomHistory:
    """A response goes by its question and id. Every code and question goes by its first name."""

    def __init__(self, folder, seed):
        self.folder = folder
        self.random = random.Random(seed)
        self.project = Project(folder / "project", create=True)
        self.numbers = count()
        self.events = []
        self.joins = {}  # by import number, each respondent's age
        self.excluded = set()
        self.deleted = []  # groups, and pairs of a group and a question
        self.exports = []
        self.done = []
        self.tally = Counter()

    def run(self, steps):
        for name in self.random.choices(list(STEPS), list(STEPS.values()), k=steps):
            self.group = self.random.choice(GROUPS)
            self.here = self.project.in_group(self.group)
            needs_group = name not in ("import_rows", "take_back", "recover", "exclude", "join")
            if (needs_group and not self.entries(self.group)) or getattr(self, name)() is False:
                continue
            self.done.append(name)
            self.tally[name] += 1
            self.check()
        return self.tally

    def responses(self, group, *, deleted_too=False):
        found = dict.fromkeys(event.response for event in self.events if event.group == group and event.kind == "text")
        return [each for each in found if deleted_too or not {group, (group, each[0])} & set(self.deleted)]

    def entries(self, group):
        if group not in [each.name for each in self.project.groups()]:
            return {}
        entries = self.project.in_group(group).responses()
        return {(entry.response.question.first_name, entry.response.id): entry for entry in entries}

    def codes(self, group=None):
        """Return the codes by their first names. A rename adds an exclamation mark."""
        groups = [each for each in self.project.groups() if each.name == (group or self.group)]
        return {code.name.rstrip("!"): code for each in groups for code in each.codebook}

    def check(self):
        ages = {respondent: age for ages in self.joins.values() for respondent, age in ages.items()}
        excluded = {respondent for respondent, _ in self.project.respondents.excluded()}
        assert excluded == self.excluded & self.respondents(), self.done
        for group in GROUPS:
            entries = self.entries(group)
            codes = self.codes(group)
            assert set(entries) == set(self.responses(group)), self.done
            for response, entry in entries.items():
                text, opinions = replay(self.events, group, response)
                assert (entry.response.text, entry.kept.get("age")) == (text, ages.get(response[1])), self.done
                self.check_codes(
                    entry.standing, {code.id: final(opinions.get(name, {})) for name, code in codes.items()}
                )

    def check_codes(self, standing, expected):
        assert standing.judged <= set(expected), self.done
        for code, value in expected.items():
            self.tally[value] += 1
            actual = "yes" if code in standing.codes else "no" if code in standing.judged else "neither"
            assert value == "unclear" or actual == (value if value in ("yes", "no") else "neither"), self.done
        if "unclear" not in expected.values():
            assert (standing.status == "disputed") == ("disputed" in expected.values()), self.done

    def respondents(self, *, deleted_too=False):
        return {respondent for group in GROUPS for _, respondent in self.responses(group, deleted_too=deleted_too)}

    def new_name(self):
        return f"C{next(self.numbers)}"

    def some(self, names):
        return [name for name in names if self.random.random() < 0.4]

    def import_rows(self):
        question = self.random.choice(QUESTIONS)
        if {self.group, (self.group, question)} & set(self.deleted):
            return False
        coder = self.random.choice(["", "", *CODERS])
        names = [code.name for code in self.codes().values()] or [self.new_name(), self.new_name()]
        texts = {}
        given = {}
        for respondent in self.random.sample(IDS, 2):
            old_text, _ = replay(self.events, self.group, (question, respondent))
            text = old_text or f"answer of {respondent} to {question}"
            texts[respondent] = f"{text} {next(self.numbers)}" if self.random.random() < 0.15 else text
            given[respondent] = self.some(names) if self.random.random() < 0.7 else None
        cells = {
            respondent: "" if codes is None else ";".join(codes) or "(no code)" for respondent, codes in given.items()
        }
        rows = [
            ["id", question, "codes"],
            *([respondent, texts[respondent], cells[respondent]] for respondent in texts),
        ]
        before = self.entries(self.group)
        known_codes = self.codes()
        self.here.import_file(write_csv(self.folder / "in.csv", rows), question, id="id", codes="codes", coder=coder)
        if coder and (new := tuple(self.codes().keys() - known_codes.keys())):
            number = self.project.imports.all()[0].number
            texts_now = {response: entry.response.text for response, entry in before.items()}
            self.events.append(Event("naming", self.group, None, number, texts=texts_now, new=new))
        for respondent, text in texts.items():
            self.note_imported_row((question, respondent), text, given[respondent], coder, before)
        return True

    def note_imported_row(self, response, text, given, coder, before):
        number = self.project.imports.all()[0].number
        if replay(self.events, self.group, response)[0] != text:
            self.events.append(Event("text", self.group, response, number, text=text))
        elif given is not None and self.entries(self.group)[response].standing == before[response].standing:
            # It was passed over, which is right only if it repeats the final codes, or the coder has imported before.
            repeats = set(self.here.group().codebook.names_of(before[response].standing.codes)) == set(given)
            earlier = [
                each for each in self.events if (each.kind, each.response, each.coder) == ("import", response, coder)
            ]
            assert (repeats and not coder) or earlier, self.done
            return
        if given is not None:
            marks = {name: code.name in given for name, code in self.codes().items()}
            self.events.append(Event("import", self.group, response, number, coder=coder, marks=marks))

    def review(self):
        response, entry = self.random.choice(list(self.entries(self.group).items()))
        codes = self.codes()
        asked = self.some(codes) if self.random.random() < 0.3 else list(codes)
        given = self.some(asked)
        coder = self.random.choice(CODERS)
        spelling = self.random.choice([coder, coder.upper()])
        among = [codes[name].name for name in asked]
        self.here.decide(entry.response.key, [codes[name].name for name in given], spelling, among=among)
        self.events.append(
            Event("review", self.group, response, coder=coder, marks={name: name in given for name in asked})
        )

    def undo_review(self):
        self.review()
        event = self.events.pop()
        self.here.undo(event.coder)
        self.check()
        if self.random.random() < 0.5:
            self.here.redo(event.coder)
            self.events.append(event)

    def settle(self):
        disputed = [item for item in self.entries(self.group).items() if item[1].standing.status == "disputed"]
        if not disputed:
            return False
        response, entry = self.random.choice(disputed)
        codes = self.codes()
        given = self.some(codes)
        self.here.coders.settle(entry.response.key, [codes[name].name for name in given], "lead")
        self.events.append(Event("settlement", self.group, response, marks={name: name in given for name in codes}))
        return True

    def add_code(self):
        self.here.codebook.add({self.new_name(): ""})

    def merge(self):
        codes = self.codes()
        if len(codes) < 2:
            return False
        old = self.random.sample(list(codes), 2)
        new = self.new_name()
        self.here.codebook.merge([codes[name].name for name in old], new)
        return self.note_change(Event("merge", self.group, old=tuple(old), new=(new,)))

    def split(self):
        codes = self.codes()
        if not codes:
            return False
        old = self.random.choice(list(codes))
        new = (self.new_name(), self.new_name())
        self.here.codebook.split(codes[old].name, new)
        return self.note_change(Event("split", self.group, old=(old,), new=new))

    def note_change(self, event):
        """Keep a merge or a split, or undo it, or undo and redo it."""
        if self.random.random() < 0.3:
            self.export()
            self.here.codebook.undo()
            self.check()
            if self.random.random() < 0.5:
                return True
            self.export()
            self.here.codebook.redo()
        self.events.append(event)
        return True

    def rename(self):
        for code in self.some(self.codes().values()):
            self.here.codebook.edit(code.name, name=f"{code.name}!")
        for question in self.some(self.here.group().questions):
            self.here.rename_question(question.name, f"{question.name}!")

    def export(self):
        names = self.random.random() < 0.5 or not self.codes()
        file = self.folder / f"export-{next(self.numbers)}.csv"
        self.here.export(file, names=names)
        header = list(read_csv(file)[0])
        options = {"codes": "codes"} if names else {"code_columns": (header[3], header[header.index("status") - 1])}
        self.exports.append((self.group, self.responses(self.group), file, options))

    def import_own_export(self):
        present = set(self.responses(self.group))
        usable = [rest for group, responses, *rest in self.exports if group == self.group and present >= set(responses)]
        if not usable:
            return False
        file, options = self.random.choice(usable)
        before = self.project.imports.all(), self.here.group()
        self.here.import_file(file, "text", **options)
        assert (self.project.imports.all(), self.here.group()) == before, self.done
        return True

    def exclude(self):
        if not self.respondents():
            return False
        respondent = self.random.choice(sorted(self.respondents()))
        if respondent in self.excluded:
            self.project.respondents.include(respondent)
        else:
            self.project.respondents.exclude(respondent)
        self.excluded ^= {respondent}
        return True

    def join(self):
        ages = {respondent: str(next(self.numbers)) for respondent in self.some(sorted(self.respondents()))}
        if not ages:
            return False
        self.project.respondents.join(
            write_csv(self.folder / "ages.csv", [["id", "age"], *ages.items()]), "id", keep="age"
        )
        self.joins[self.project.imports.all()[0].number] = ages
        return True

    def take_back(self):
        numbers = [record.number for record in self.project.imports.all() if not record.undone]
        if not numbers:
            return False
        number = self.random.choice(numbers)
        preview = self.project.imports.undo(number, dry_run=True)
        before = self.events
        self.events = [event for event in before if not self.goes_with(event, number)]
        lost = [event for event in before if event not in self.events and event.import_number != number]
        assert preview.later_decisions == sum(event.kind != "text" for event in lost), self.done
        self.project.imports.undo(number)
        self.exports = []  # they hold what the project no longer has, so they would be news
        self.joins.pop(number, None)
        remaining = self.respondents(deleted_too=True)
        self.excluded &= remaining
        self.joins = {key: {each: ages[each] for each in remaining & set(ages)} for key, ages in self.joins.items()}
        self.deleted = [self.what_is(deletion) for deletion in reversed(self.project.deleted.all())]
        return True

    def goes_with(self, event, number):
        """An event goes with the import that made it, or that brought its response or the text that it was about."""
        if event.response is None:
            return event.kind == "naming" and event.import_number == number
        earlier = self.events[: self.events.index(event) + 1]
        texts = [
            each for each in earlier if (each.kind, each.group, each.response) == ("text", event.group, event.response)
        ]
        return number in (event.import_number, texts[0].import_number, texts[-1].import_number)

    def delete(self):
        if self.random.random() < 0.5:
            self.here.delete_group()
            self.deleted.append(self.group)
        else:
            question = self.random.choice(self.here.group().questions)
            self.here.delete_question(question.name)
            self.deleted.append((self.group, question.first_name))

    def recover(self):
        if not self.deleted:
            return False
        self.project.deleted.recover()
        self.deleted.pop()
        return True

    @staticmethod
    def what_is(deletion):
        return deletion.group if deletion.question is None else (deletion.group, deletion.question.rstrip("!"))
