"""Questions and the responses to them."""

from dataclasses import dataclass

from coding.domain.tokens import hash_text, normalize_text


@dataclass(frozen=True)
class Question:
    name: str
    wording: str = ""
    attributes: tuple[str, ...] = ()
    """What it shares with other questions of its group, such as `like` or `Democrats`."""

    @property
    def traits(self) -> tuple[str, ...]:
        """What models condition on: the attributes or, where there are none, the name."""
        return self.attributes or (self.name,)

    @property
    def label(self) -> str:
        return self.wording or self.name


@dataclass(frozen=True, slots=True)
class Response:
    """One respondent's text for one question."""

    text: str
    question: Question = Question("")
    id: str = ""
    """The respondent's id, as imported."""
    wave: str = ""
    key: int = 0
    """Its number in the project, in import order; 0 outside a project."""

    @property
    def answer(self) -> tuple[str, str]:
        """What identical answers share."""
        return self.question.name, normalize_text(self.text)

    @property
    def answer_hash(self) -> int:
        """`answer` as the number that the store indexes."""
        question_name, text = self.answer
        return hash_text(normalize_text(question_name), text)
