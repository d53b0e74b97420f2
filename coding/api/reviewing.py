"""The methods of `Project` that find responses, and make and take back decisions on them."""

from collections.abc import Sequence

from coding.api.base import Names, ProjectPart, as_list
from coding.domain.decisions import Action, Decision
from coding.domain.errors import InvalidInputError
from coding.domain.progress import Progress, no_progress
from coding.store.responses import WITH_TEXT, Entry, Filter
from coding.workflows.review import browsing, recording, undoing
from coding.workflows.review.blind_view import load_blind_view
from coding.workflows.review.queues import Order, Queue, next_in_queue, prepare_queue
from coding.workflows.review.recording import DecisionRequest
from coding.workflows.suggestions.similarity import rank_by_meaning


class ReviewingMethods(ProjectPart):
    """A base of `Project`."""

    def responses(self, containing: str = "") -> list[Entry]:
        """List the group's responses.

        Args:
            containing: List only the responses that contain this text.

        Returns:
            An entry for each response, in import order, with where it stands and what the model suggests.
        """
        return browsing.list_entries(self._database, self._group(), Filter(containing))

    def queue(
        self,
        order: str = "teach",
        limit: int = 20,
        *,
        code: str | None = None,
        coder: str = "",
        progress: Progress = no_progress,
    ) -> list[Entry]:
        """List the responses to read next, with each distinct answer once.

        Args:
            order: The queue: `teach`, `repeated`, `least-sure`, `most-sure`, `random`, `file`, `one-code`, `new-code`,
                `second-look`, `blind`, `disputes` or `seen`.
            limit: The most responses to list.
            code: The name of the code that `one-code` or `new-code` is about.
            coder: The coder's name, which `blind` and `seen` need. What this coder is to code blind is in the `blind`
                queue only.
            progress: Called with the share done and a message, while `second-look` looks for doubtful codes.

        Returns:
            An entry for each response, in the queue's order.

        Raises:
            NotFoundError: There is no queue or code of that name.
            InvalidInputError: The queue is about one code, and none was named.
        """
        group = self._group()
        queue = Queue(Order.named(order), None if code is None else group.code_id(code))
        if code is None and queue.order in (Order.ONE_CODE, Order.NEW_CODE):
            raise InvalidInputError(f"The “{order}” queue is about one code. Name it.")
        prepare_queue(self._database, group, queue, progress)
        return next_in_queue(self._database, group, queue, limit, load_blind_view(self._database, group, coder))

    def search(self, query: str, limit: int = 20) -> list[Entry]:
        """Find the distinct answers that are nearest in meaning to a text.

        Args:
            query: The text to look for.
            limit: The most answers to list.

        Returns:
            An entry for each answer, the nearest first.
        """
        group = self._group()
        keys = rank_by_meaning(self._database, group, query, Filter(statuses=WITH_TEXT))
        return browsing.list_entries_by_keys(self._database, group, keys[:limit])

    def decide(
        self,
        key: int | Sequence[int],
        codes: Names,
        coder: str,
        *,
        among: Names | None = None,
        propagate: bool = False,
        unsure: bool = False,
        reason: str = "",
    ) -> None:
        """Record the codes that a coder gave by themselves, with no suggestion in view.

        Args:
            key: The response's key, as in `entry.response.key`. Several keys get the same codes, as one batch.
            codes: The names of the codes that apply. An empty list means that none applies.
            coder: The coder's name.
            among: Answer only for these codes and for `codes`. By default, every code that is not given is a no.
            propagate: Copy the decision to identical answers.
            unsure: Mark the decision as one that the coder is not sure of.
            reason: Why, for the decision history.

        Raises:
            NotFoundError: The codebook has no code of that name.
            InvalidInputError: The group has no response with that key, or the coder's name is empty.
        """
        group = self._group()
        given = frozenset(map(group.code_id, as_list(codes)))
        asked = frozenset(group.codebook.ids if among is None else map(group.code_id, as_list(among)))
        response_keys = [key] if isinstance(key, int) else key
        requests = []
        for response_key in response_keys:
            decision = Decision(
                response=response_key,
                action=Action.CODE,
                codes=given,
                judged=given | asked,
                coder=coder,
                unsure=unsure,
                reason=reason,
            )
            requests.append(DecisionRequest(decision, propagate=propagate, one_question=among is not None))
        recording.record_batch(self._database, group, requests)

    def undo(self, coder: str) -> str:
        """Undo a coder's latest decision, or their latest batch of decisions.

        Args:
            coder: The coder's name.

        Returns:
            A sentence that says what was undone.

        Raises:
            NotReadyError: That coder has no decision to undo in this group.
        """
        return str(undoing.undo_last(self._database, self._group(), coder))

    def redo(self, coder: str) -> str:
        """Put back what a coder's latest undo took back.

        Args:
            coder: The coder's name.

        Returns:
            A sentence that says what was redone.

        Raises:
            NotReadyError: That coder has undone nothing in this group since their last decision.
            InvalidInputError: The response's text has been replaced since.
        """
        return str(undoing.redo_last(self._database, self._group(), coder))
