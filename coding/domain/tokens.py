"""Card and Smith's tokeniser: split at white space and slashes, split off punctuation, lower-case."""

import hashlib
import unicodedata
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

# Scripts written without spaces get one word per character; bigrams then stand in for their words.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][\p{{M}}\u200c\u200d\u00ad]*"
_WORD = regex.compile(
    rf"(?:{_LETTER})+(?:(?:['’]|(?<=\d)[.,](?=\d))(?:{_LETTER})+)*|(?![\s/\\\p{{Cf}}\p{{Cc}}])\X",
    regex.VERSION1,
)


class Word(NamedTuple):
    """A word or punctuation mark: `text` is `typed[start:end]`, in code points."""

    text: str
    start: int
    end: int


def split_words(text: str) -> tuple[Word, ...]:
    return tuple(Word(match[0], *match.span()) for match in _WORD.finditer(text))


def split_terms(text: str) -> list[str]:
    """The words as models see them, one for each of `split_words`."""
    words: list[str] = _WORD.findall(text)
    if text.isascii():
        return [word.lower() for word in words]
    return [unicodedata.normalize("NFC", word).lower().replace("’", "'") for word in words]


def normalize_text(text: str) -> str:
    """The form in which names and answers are compared: case and spacing ignored."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def hash_text(*parts: str) -> int:
    """A signed 64-bit number that stands for some text."""
    digest = hashlib.blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


def without_word(text: str, word: Word) -> str:
    """Take one word out, leaving its neighbours apart and no double space."""
    before, after = text[: word.start], text[word.end :]
    if not before or before.endswith(" "):
        return (before + after.removeprefix(" ")) if after else before.rstrip(" ")
    joined = split_terms(before + after) != split_terms(before) + split_terms(after)
    return before + (" " if joined else "") + after


def changed_words(before: str, after: str) -> tuple[frozenset[int], frozenset[int]]:
    """Positions of the words that only `before` has, and of those that only `after` has."""
    removed: set[int] = set()
    added: set[int] = set()
    for action, *spans in SequenceMatcher(None, split_terms(before), split_terms(after), autojunk=False).get_opcodes():
        if action != "equal":
            removed.update(range(*spans[:2]))
            added.update(range(*spans[2:]))
    return frozenset(removed), frozenset(added)
