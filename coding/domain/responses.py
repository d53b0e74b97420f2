"""Questions, respondents, and their responses."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from coding.domain.tokens import hash_text, normalize_text


@dataclass(frozen=True)
class Question:
    """One open-ended question of a survey."""

    name: str
    """The question's short name, which is usually the name of its column."""
    wording: str = ""
    """The question as respondents saw it, if that is known."""
    attributes: tuple[str, ...] = ()
    """What the question shares with other questions of its group, such as `like` or `Democrats`."""
    former_names: tuple[str, ...] = ()
    """What the question was called before it was renamed, oldest first. Files and models may still use these."""

    @property
    def first_name(self) -> str:
        """The name that the question was imported under, which a rename does not change."""
        return self.former_names[0] if self.former_names else self.name

    def find_in(self, others: Sequence["Question"]) -> "Question | None":
        """Return the question among `others` that is this one, whatever either has been called since, or None."""
        first_name = normalize_text(self.first_name)
        for other in others:
            if normalize_text(other.first_name) == first_name:
                return other
        names = set(map(normalize_text, (self.name, *self.former_names)))
        return next((other for other in others if normalize_text(other.name) in names), None)

    @property
    def traits(self) -> tuple[str, ...]:
        """What models are told about the question: its attributes or, if it has none, its name."""
        return self.attributes or (self.name,)

    @property
    def label(self) -> str:
        """The question's wording or, if it has none, its name."""
        return self.wording or self.name


class Respondent(NamedTuple):
    """One person in one wave."""

    id: str
    """The id as imported, or a row number."""
    wave: str = ""
    """The wave of the survey, or an empty string if none was named."""
    numbering: str = ""
    """For a row number, the name of the file that it counts in. Row 1 of another file is another person."""

    @property
    def full_id(self) -> str:
        """The id with where it comes from, as in `data.csv:1` or `id:1`. It is one person in the whole project."""
        return f"{self.numbering or 'id'}:{self.id}"


def distinct_ids(respondents: Collection[Respondent]) -> dict[Respondent, str]:
    """Return each respondent's id, or their full id where several of these people have the same one."""
    people_per_id = Counter(label for label, _ in {(each.id, each.numbering) for each in respondents})
    return {each: each.full_id if people_per_id[each.id] > 1 else each.id for each in respondents}


@dataclass(frozen=True, slots=True)
class Response:
    """One respondent's text for one question."""

    text: str
    """What the respondent answered."""
    question: Question = Question("")
    """The question that was answered."""
    id: str = ""
    """The respondent's id, as imported."""
    wave: str = ""
    """The wave of the survey, or an empty string if none was named."""
    key: int = 0
    """The response's number in the project, in import order. It is 0 outside a project."""
    numbering: str = ""
    """If `id` is a row number, the name of the file that it counts in. No other file in the project has that name."""

    @property
    def respondent(self) -> "Respondent":
        """Who gave the response."""
        return Respondent(self.id, self.wave, self.numbering)

    @property
    def answer(self) -> tuple[str, str]:
        """The question's first name and the normalized text. Responses that share both are identical answers."""
        return self.question.first_name, normalize_text(self.text)

    @property
    def answer_hash(self) -> int:
        """A hash of `answer`, which the store indexes in order to find identical answers."""
        question_name, text = self.answer
        return hash_text(normalize_text(question_name), text)


class SourceType(NamedTuple):
    """How a variable was stored in the SPSS or Stata file that it came from."""

    kind: Literal["number", "text", "date", "date and time"]
    value_labels: dict[str, str]
    """The label of a value, by its cell."""


Described = tuple[Literal["id", "wave", "variable"], str]
"""What a type belongs to. The second part is a variable's name, and is empty for the ids and the waves."""
