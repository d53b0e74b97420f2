"""`project.language_model`: a language model as a second opinion."""

from dataclasses import replace
from typing import Any

from coding.api.base import ProjectPart
from coding.domain.progress import Progress, no_progress
from coding.language_model.server import FoundServer, find_servers
from coding.store.replies import Run
from coding.workflows.codebook.themes import Themes
from coding.workflows.second_opinion import connecting, drafting, record, running, trial
from coding.workflows.second_opinion.connecting import Choice, Link
from coding.workflows.second_opinion.running import Coverage
from coding.workflows.second_opinion.trial import Trial


class ProjectLanguageModel(ProjectPart):
    """A language model on an OpenAI-compatible server, whose marks are evidence for the default model.

    If the server needs a key, set the environment variable `SURVEY_CODER_API_KEY`. Any call that reaches the server
    raises `UnavailableError` if it cannot be used, and `NotReadyError` if the project is not connected, or if texts
    would leave this computer without consent.
    """

    def _link(self) -> Link:
        return connecting.open_chat(self._database, connecting.require_choice(self._database))

    def find(self) -> list[FoundServer]:
        """Look for Ollama, LM Studio and llama-server on this computer.

        Returns:
            The servers that answer, with their models.
        """
        return find_servers()

    def connect(
        self,
        url: str | None = None,
        name: str | None = None,
        *,
        mask: bool | None = None,
        parallel: int | None = None,
        timeout: float | None = None,
        consent: bool = False,
    ) -> str:
        """Choose the project's language model. No text is sent yet. What is left out stays as it was.

        Args:
            url: The server's address, such as `http://localhost:11434/v1`.
            name: The model's name on that server.
            mask: Replace likely e-mail addresses and phone numbers in whatever is sent.
            parallel: How many requests to have under way at once. At first it is 1.
            timeout: The seconds to wait for a reply. At first it is 300.
            consent: Agree that this project's texts go to another computer, if the server or the model is on one.

        Returns:
            A sentence that says where texts will go.
        """
        given: dict[str, Any] = {"url": url, "name": name, "mask": mask, "parallel": parallel, "timeout": timeout}
        before = connecting.load_choice(self._database)
        if before is None:
            before = Choice(url, name or "") if url else connecting.require_choice(self._database)
        choice = replace(before, **{field: value for field, value in given.items() if value is not None})
        return connecting.describe_destination(
            connecting.open_chat(self._database, choice, consent=consent).destination
        )

    def check(self) -> str:
        """Check that the model answers in the right form, and that the group's codebook fits its context.

        Returns:
            Sentences that say what works.
        """
        choice = connecting.require_choice(self._database)
        return connecting.check_model(self._database, choice.url, choice.name, codebook=self._group().codebook)

    def trial(self, *, progress: Progress = no_progress) -> Trial:
        """Ask about 30 answers, coded ones first.

        Args:
            progress: Called with the share done and a message.

        Returns:
            Its agreement with people's codes, its errors, and the time that the rest would take.
        """
        return trial.try_language_model(self._database, self._group(), self._link(), progress=progress)

    def run(self, limit: int | None = None, *, progress: Progress = no_progress) -> Coverage:
        """Ask once about each distinct answer that lacks a current reply. The next `train` uses the replies.

        Each reply is stored as it comes, so a run that was stopped goes on where it was.

        Args:
            limit: The most answers to ask about.
            progress: Called with the share done and a message.

        Returns:
            How many answers have a reply now.
        """
        return running.run_language_model(self._database, self._group(), self._link(), limit, progress)

    def coverage(self) -> Coverage:
        """Count the answers that have a reply. It needs no server.

        Returns:
            The counts.
        """
        return running.measure_coverage(self._database, self._group())

    def runs(self) -> list[Run]:
        """List what was asked of which model, and when.

        Returns:
            The record, oldest first.
        """
        return record.list_runs(self._database, self._group())

    def name_themes(self, themes: Themes, *, progress: Progress = no_progress) -> list[str]:
        """Propose a name for each theme. The codebook stays as it is.

        Args:
            themes: What `project.codebook.themes` found.
            progress: Called with the share done and a message.

        Returns:
            The names, in the order of the themes.
        """
        return drafting.name_themes(self._database, self._group(), self._link(), themes.themes, progress)

    def draft_definition(self, code: str) -> str:
        """Draft a code's definition, with what to include and exclude. The codebook stays as it is.

        Args:
            code: The code's name.

        Returns:
            The draft.
        """
        return drafting.draft_definition(self._database, self._group(), self._link(), code)

    def delete_replies(self) -> str:
        """Delete the group's replies, so that no model uses them any more.

        Returns:
            A sentence with their number.
        """
        return running.delete_replies(self._database, self._group())

    def disconnect(self) -> str:
        """Stop any run, forget the server, and withdraw every consent.

        Returns:
            A sentence that says so.
        """
        return connecting.disconnect(self._database)
