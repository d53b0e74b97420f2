"""`project.quotations` and `project.memos`."""

from coding.api.base import ProjectPart
from coding.store.responses import Entry
from coding.workflows.quotations import marking
from coding.workflows.quotations.marking import Memo, Quotation
from coding.workflows.quotations.proposals import propose_quotations


class ProjectQuotations(ProjectPart):
    """The answers and passages that illustrate a group's codes. They follow merges and splits."""

    def all(self) -> list[Quotation]:
        """List the quotations.

        Returns:
            Every quotation, in codebook order.
        """
        return marking.list_quotations(self._database, self._group())

    def propose(self, code: str, count: int = 5) -> list[Entry]:
        """Propose answers to quote for a code, among those to which people gave it. Nothing is stored.

        Args:
            code: The code's name.
            count: The most answers to propose.

        Returns:
            The most typical answer, followed by others that say something else.

        Raises:
            NotFoundError: The codebook has no such code.
        """
        return propose_quotations(self._database, self._group(), code, count)

    def add(self, key: int, code: str, passage: str = "", *, coder: str = "") -> str:
        """Mark a response, or a passage of it, as a quotation for a code. Its codes stay as they are.

        Args:
            key: The response's key, as in `entry.response.key`.
            code: The code's name.
            passage: The words to quote, as they stand in the response. By default, all of it.
            coder: Who marks it.

        Returns:
            A sentence that says what was marked.

        Raises:
            NotFoundError: The group has no such response or code.
            InvalidInputError: The response does not hold the passage.
        """
        return marking.add_quotation(self._database, self._group(), key, code, passage, coder)

    def remove(self, number: int) -> str:
        """Unmark a quotation.

        Args:
            number: The quotation's number.

        Returns:
            A sentence that quotes it.

        Raises:
            NotFoundError: The group has no quotation with that number.
        """
        return marking.remove_quotation(self._database, self._group(), number)


class ProjectMemos(ProjectPart):
    """Notes on a group's codes and responses."""

    def all(self) -> list[Memo]:
        """List the memos.

        Returns:
            Every memo, oldest first.
        """
        return marking.list_memos(self._database, self._group())

    def add(self, text: str, *, code: str | None = None, key: int | None = None, coder: str = "") -> str:
        """Write a memo on a code, or on a response.

        Args:
            text: The note.
            code: The name of the code that it is about.
            key: Or the key of the response that it is about.
            coder: Who writes it.

        Returns:
            A sentence that says what the memo is about.

        Raises:
            NotFoundError: The group has no such code or response.
            InvalidInputError: The text is empty, or it is not about exactly one of the two.
        """
        return marking.add_memo(self._database, self._group(), text, key=key, code=code, coder=coder)

    def remove(self, number: int) -> str:
        """Delete a memo.

        Args:
            number: The memo's number.

        Returns:
            A sentence that holds its text.

        Raises:
            NotFoundError: The group has no memo with that number.
        """
        return marking.remove_memo(self._database, self._group(), number)
