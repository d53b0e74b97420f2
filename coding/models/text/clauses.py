"""Cutting an answer into clauses. A long answer often names several things, and each clause about one."""

import math
from typing import NamedTuple

import regex

_MAX_WORDS = 12  # a longer run without a break is cut into equal parts
_BREAK = regex.compile(
    r"[;/\\\n!?,:()|，。、；！？،]+|\.+(?:\s|$)|\.{2,}|\s-+\s|--+"
    r"|(?<!\S)(?:and|but|because|und|aber|weil|et|mais|y|pero|oraz|ale)(?!\S)",
    regex.IGNORECASE,
)
_SPACED_WORD = regex.compile(r"\S+")


class Clause(NamedTuple):
    """A stretch of an answer. `start` and `end` slice it out of the answer, and `text` is what the encoder reads."""

    text: str
    start: int
    end: int


def split_clauses(text: str) -> list[Clause]:
    """Return at least one clause. An answer of one clause is read as it stands.

    Stored models depend on these rules, so a change to them needs a new kind of scorer.
    """
    edges = [0, *(edge for match in _BREAK.finditer(text) for edge in match.span()), len(text)]
    clauses = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        words = list(_SPACED_WORD.finditer(text, start, end))
        if not any(map(str.isalnum, text[start:end])):
            continue
        size = math.ceil(len(words) / math.ceil(len(words) / _MAX_WORDS))
        for first in range(0, len(words), size):
            part = words[first : first + size]
            wording = " ".join(word[0] for word in part).strip('"').lower()
            clauses.append(Clause(wording, part[0].start(), part[-1].end()))
    return clauses if len(clauses) > 1 else [Clause(text, 0, len(text))]
