"""Questions and the responses to them."""

from dataclasses import dataclass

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

    @property
    def traits(self) -> tuple[str, ...]:
        """What models are told about the question: its attributes or, if it has none, its name."""
        return self.attributes or (self.name,)

    @property
    def label(self) -> str:
        """The question's wording or, if it has none, its name."""
        return self.wording or self.name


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

    @property
    def answer(self) -> tuple[str, str]:
        """The question's name and the normalized text. Responses that share both are identical answers."""
        return self.question.name, normalize_text(self.text)

    @property
    def answer_hash(self) -> int:
        """A hash of `answer`, which the store indexes in order to find identical answers."""
        question_name, text = self.answer
        return hash_text(normalize_text(question_name), text)
