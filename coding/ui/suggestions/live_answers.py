"""What the server answers while a text is edited in What-if. `assets/what_if/` reads these dictionaries."""

import io
from itertools import accumulate
from typing import Any

import numpy as np

from coding.domain.errors import InvalidInputError
from coding.domain.explanation import Explanation
from coding.domain.responses import Response
from coding.domain.tokens import changed_words, normalize_text
from coding.store.responses import Filter
from coding.ui.common.session import Workspace
from coding.workflows.review.blind_view import load_blind_view
from coding.workflows.review.browsing import list_entries
from coding.workflows.suggestions.deletions import find_smallest_deletion
from coding.workflows.suggestions.stored_models import StoredModel, open_model

_LIKELIEST_CODES = 5  # whose words' values are always sent


class WhatIfAnswers:
    """Answers one tab's requests. Each names a text and a question, and may ask for a deletion or a figure instead."""

    def __init__(self, workspace: Workspace, model: StoredModel, coder: str, *, may_download: bool) -> None:
        self._workspace = workspace
        self._model = model
        self._coder = coder
        self._may_download = may_download
        self._latest_request: object = None

    def __call__(self, request: dict[str, Any]) -> dict[str, Any]:
        """Return the answer to one request."""
        self._latest_request = request
        if "variants" in request:
            return {"svg": self._draw(request)}
        response = self._response(request)
        predictor = open_model(self._workspace.group, self._model)
        if request.get("deletion"):
            deletion = find_smallest_deletion(predictor, response, lambda: self._latest_request is not request)
            if deletion is None:
                return {"stopped": self._latest_request is not request}
            return {"sentence": str(deletion), "text": deletion.text}
        return _describe(predictor.explain(response), request["original"], request["codes"])

    def _response(self, fields: dict[str, Any]) -> Response:
        """Return the response to explain, unless its suggestion must be kept from this coder."""
        database = self._workspace.database
        group = self._workspace.group
        text = fields["text"].encode(errors="replace").decode()
        hidden = load_blind_view(database, group, self._coder).hidden
        entries = list_entries(database, group, Filter(keys=tuple(hidden))) if hidden else []
        if normalize_text(text) in {normalize_text(entry.response.text) for entry in entries}:
            raise InvalidInputError(
                "A response with this very text waits to be coded blind, so its suggestion is not shown."
            )
        return Response(text, group.question(fields["question"] or None))

    def _draw(self, request: dict[str, Any]) -> str:
        from coding.formats.word_chart import variants_chart

        if not self._may_download:
            raise InvalidInputError("Only a lead downloads.")
        predictor = open_model(self._workspace.group, self._model)
        explanations = [predictor.explain(self._response(variant)) for variant in request["variants"]]
        svg = io.StringIO()
        variants_chart(explanations, request["codes"]).save(svg, format="svg")
        return svg.getvalue()


def _describe(explanation: Explanation, original: str, listed_codes: list[str]) -> dict[str, Any]:
    """Return an explanation as JSON. Places in the text are counted in UTF-16 units, as JavaScript does."""
    places = list(accumulate((1 + (ord(character) > 0xFFFF) for character in explanation.text), initial=0))
    removed, added = changed_words(original, explanation.text)
    likeliest = explanation.likeliest(_LIKELIEST_CODES)
    with_values = {*likeliest, *explanation.suggested, *listed_codes} & set(explanation.codes)
    return {
        "words": [
            {"start": places[word.start], "end": places[word.end], "added": position in added}
            for position, word in enumerate(explanation.words)
        ],
        "removed": sorted(removed),
        "signed": explanation.unit.signed,
        "suggested": explanation.suggested,
        "likeliest": likeliest,
        "probabilities": list(zip(explanation.codes, np.round(explanation.probabilities, 4).tolist(), strict=True)),
        "values": [(code, np.round(explanation.values_for(code), 3).tolist()) for code in with_values],
    }
