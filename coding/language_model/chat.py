"""Asking a model for one JSON object, in a form that its server takes, and never accepting an invalid reply."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, Field, ValidationError

from coding.language_model.errors import PromptTooLongError, RequestFailedError, RequestRefusedError
from coding.language_model.prompts import Prompt
from coding.language_model.server import Server

Parsed = TypeVar("Parsed")


class _Form(NamedTuple):
    """One way to ask. Servers differ in what they refuse, and LM Studio refuses `json_object`, so it is never used."""

    schema: str
    stops_thinking: bool


_FORMS = (
    _Form("with the allowed names", stops_thinking=True),
    _Form("with the allowed names", stops_thinking=False),
    _Form("plain", stops_thinking=False),
    _Form("none", stops_thinking=False),
)
# The temperature and the most tokens of each attempt. The same request at 0 would only get the same bad reply.
_ATTEMPTS = ((0.0, 400), (0.3, 1200), (0.6, 2400))
_MIN_CONTEXT_TOKENS = 256  # a smaller count of a prompt's tokens is no context's size, so it proves no cut
_MIN_TOKENS_PER_WORD = 0.9  # a word is a token at least, so fewer mean that the server has read only a part
_CONTEXT_MARGIN_TOKENS = 8
_MAX_REPLY_CHARACTERS = 100_000  # from a server that ignores the limit on tokens
_MIN_KEY_CHARACTERS = 12  # a shorter key, such as "ollama", is a placeholder, and may be a word of a reply


class _Message(BaseModel):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class Chat:
    """One model on one server. Several threads may ask at once."""

    def __init__(self, server: Server, model: str) -> None:
        self.server = server
        self.model = model
        self._first_form = 0

    @property
    def settings(self) -> dict[str, Any]:
        """How it is asked, for the record."""
        form = _FORMS[self._first_form]
        return {
            "temperature": _ATTEMPTS[0][0],
            "temperatures after a bad reply": [temperature for temperature, _ in _ATTEMPTS[1:]],
            "JSON schema": form.schema,
            "reasoning effort": "none" if form.stops_thinking else "the server's default",
        }

    def ask(self, prompt: Prompt, parse: Callable[[dict[str, Any]], Parsed]) -> Parsed:
        """Return what `parse` makes of the reply. If it raises `ValueError`, the model is asked again.

        Raises:
            RequestFailedError: No valid reply came.
            UnavailableError: No request can succeed, such as with a wrong key.
        """
        problem = ""
        for temperature, max_tokens in _ATTEMPTS:
            try:
                answer = self._send(prompt, {"temperature": temperature, "max_tokens": max_tokens})
            except PromptTooLongError:
                if problem:  # the prompt did fit, and only the room for a longer reply does not
                    break
                raise
            try:
                return parse(self._read(answer, prompt))
            except ValidationError:
                problem = "it was not of the form that was asked for"
            except ValueError as error:
                problem = str(error)
        raise RequestFailedError(f"The model gave no valid reply: {problem}. If this is common, try a larger model.")

    def _send(self, prompt: Prompt, sampling: dict[str, float]) -> dict[str, Any]:
        """Send the prompt in the first form that the server takes, and begin with that form from then on."""
        messages = [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.data}]
        position = self._first_form
        while True:
            form = _FORMS[position]
            body: dict[str, object] = {"model": self.model, "messages": messages, **sampling}
            if form.schema != "none":
                schema = prompt.plain_schema if form.schema == "plain" else prompt.schema
                body["response_format"] = {
                    "type": "json_schema",
                    "json_schema": {"name": "reply", "strict": True, "schema": schema},
                }
            if form.stops_thinking:
                body["reasoning_effort"] = "none"
            try:
                answer = self.server.request("/chat/completions", body)
            except RequestRefusedError:
                position += 1
                if position == len(_FORMS):
                    raise
            else:
                self._first_form = position
                return answer

    @cached_property
    def _silent_context(self) -> int | None:
        return self.server.silent_context(self.model)

    def _read(self, answer: dict[str, Any], prompt: Prompt) -> dict[str, Any]:
        completion = _Completion.model_validate(answer)
        tokens = (completion.usage and completion.usage.prompt_tokens) or 0
        if tokens >= _MIN_CONTEXT_TOKENS:
            fills_context = self._silent_context and tokens >= self._silent_context - _CONTEXT_MARGIN_TOKENS
            words = len(prompt.instructions.split()) + len(prompt.data.split())
            if fills_context or tokens < _MIN_TOKENS_PER_WORD * words:
                raise PromptTooLongError
        choice = completion.choices[0]
        if choice.finish_reason == "length":
            raise ValueError("it was cut off")
        message = choice.message
        text = (message.content or "").strip() or message.reasoning_content or message.reasoning or ""
        if len(text) > _MAX_REPLY_CHARACTERS:
            raise ValueError("it was far longer than was asked for")
        return _last_object(
            text.replace(self.server.key, "[key]") if len(self.server.key) >= _MIN_KEY_CHARACTERS else text
        )


def _last_object(text: str) -> dict[str, Any]:
    """Return the last JSON object in a reply, which may have thoughts before it or a code fence around it."""
    found = None
    end = 0
    for brace in re.finditer(r"\{", text):
        if brace.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = json.JSONDecoder().raw_decode(text, brace.start())
    if found is None or "{" in text[end:]:
        raise ValueError("it held no complete JSON object")
    return dict(found)
