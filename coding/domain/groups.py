"""A question group: one or more questions that share a codebook and models."""

from dataclasses import dataclass
from functools import cached_property

from coding.domain.changes import Change
from coding.domain.codebook import Code, Codebook
from coding.domain.errors import NotFoundError
from coding.domain.phrases import format_names
from coding.domain.responses import Question
from coding.domain.tokens import normalize_text

DEFAULT_GROUP = "main"


@dataclass(frozen=True)
class Group:
    """One or more questions that share a codebook and models, as they were when the group was read."""

    id: int
    """The group's number in the project."""
    name: str
    """The group's name, which is unique in the project."""
    about: str
    """Where the group's responses and codes come from."""
    questions: tuple[Question, ...]
    """The questions, in import order."""
    codebook: Codebook
    """The current codes."""
    active_model: int | None
    """The id of the model that makes the suggestions, or None if there is none."""
    changes: tuple[Change, ...] = ()
    """The codebook's history, oldest first."""
    weight: str = ""
    """The name of the kept column that holds the survey weights, if any."""

    def question(self, name: str | None) -> Question:
        """Return the question with that name, or the first if `name` is None. An unknown name is a `NotFoundError`."""
        if name is None:
            return self.questions[0] if self.questions else Question("")
        question = self.find_question(name)
        if question is None:
            names = format_names(question.name for question in self.questions)
            raise NotFoundError(f"The group “{self.name}” has no question “{name}”. Its questions are {names}.")
        return question

    def find_question(self, name: str) -> Question | None:
        """Return the question that has that name or else once had it, ignoring case and spacing, or None."""
        return self._questions_by_name.get(normalize_text(name))

    @cached_property
    def _questions_by_name(self) -> dict[str, Question]:
        former = {normalize_text(name): question for question in self.questions for name in question.former_names}
        return former | {normalize_text(question.name): question for question in self.questions}

    def code_id(self, name: str) -> int:
        """Return the id of the code with that name. An unknown name is a `NotFoundError`."""
        return self.code(name).id

    def code(self, name: str) -> Code:
        """Return the code with that name, ignoring case and spacing. An unknown name is a `NotFoundError`."""
        code = self.codebook.find(name)
        if code is None:
            names = format_names(self.codebook.names)
            raise NotFoundError(f"The codebook has no code “{name}”. Its codes are {names}.")
        return code
