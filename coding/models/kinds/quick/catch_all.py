"""Codes that nearly every codebook has, and whose names resemble no answer: Other, Don't know, Nothing and Refused."""

from dataclasses import replace

import regex

from coding.domain.codebook import Code
from coding.domain.tokens import normalize_text

_NAME_PARTS = regex.compile(r"[/,;:()]|\s-\s|\bor\b")
_OTHER = regex.compile(
    r"\b(others?|misc\w*|general|sonstig\w*|andere\w?|allgemein\w*|autres?|divers|otr[oa]s?|outr[oa]s?|altr[oi]"
    r"|overige?|anders|inne|övrigt|andet|annet)\b"
)

# What one part of a code's name must say, and the model-written answers that usually get such a code. They are in
# English, which the multilingual encoder matches with any language.
_USUAL_ANSWERS = {
    regex.compile(
        r"(i )?(do not|don['’]?t) know|dk|not sure|unsure|no (idea|opinion)|wei(ß|ss) nicht|ne sai[st] pas|nsp"
        r"|no sabe|não sabe|non so|weet niet|nie wiem|vet ej"
    ): ("don't know", "dk", "no idea", "not sure", "i can't say", "can't remember", "idk", "unsure"),
    regex.compile(
        r"nothing( (else|further|more|in particular))?|none|empty|blank|nichts|rien|aucune?|nada|ningun[oa]|niente"
        r"|niets|nic"
    ): ("nothing", "no", "none", "nothing else", "that's all", "nope", "n/a", "not really"),
    regex.compile(
        r"refus(e|ed|al)?( to answer)?|no (comment|answer|response)|non-?response|keine angabe|sans réponse"
        r"|no contesta"
    ): ("refused", "rf", "no comment", "no answer", "rather not say", "no"),
}


def is_catch_all(code: Code) -> bool:
    """Return whether the code's name says that it takes what fits no other code."""
    return bool(_OTHER.search(normalize_text(code.name)))


def with_usual_answers(code: Code) -> Code:
    """Return the code with further examples, if it is one for people who do not know, or have nothing to say."""
    parts = [part.strip() for part in _NAME_PARTS.split(normalize_text(code.name))]
    examples = list(code.examples)
    for name_pattern, answers in _USUAL_ANSWERS.items():
        if any(map(name_pattern.fullmatch, parts)):
            examples += answers
    return replace(code, examples=tuple(examples))
