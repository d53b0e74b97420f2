"""A question group: one or more questions that share a codebook and models."""

from dataclasses import dataclass

from coding.domain.changes import Change
from coding.domain.codebook import Code, Codebook
from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_names
from coding.domain.responses import Question
from coding.domain.tokens import normalize_text

DEFAULT_GROUP = "main"


@dataclass(frozen=True)
class Group:
    id: int
    name: str
    about: str
    """Where its responses and codes come from."""
    questions: tuple[Question, ...]
    codebook: Codebook
    active_model: int | None
    changes: tuple[Change, ...] = ()
    """The codebook's history, oldest first."""
    weight: str = ""
    """The kept column that holds its survey weights."""

    def question(self, name: str | None) -> Question:
        """By name; the first if none is named."""
        if name is None:
            return self.questions[0] if self.questions else Question("")
        for question in self.questions:
            if normalize_text(question.name) == normalize_text(name):
                return question
        known = format_names(question.name for question in self.questions)
        raise SurveyCoderError(f"The group “{self.name}” has no question “{name}”. Its questions are {known}.")

    def code_id(self, name: str) -> int:
        return self.code(name).id

    def code(self, name: str) -> Code:
        if code := self.codebook.find(name):
            return code
        raise SurveyCoderError(f"The codebook has no code “{name}”. Its codes are {format_names(self.codebook.names)}.")
