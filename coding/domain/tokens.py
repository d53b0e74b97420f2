"""Splitting texts into words, and comparing texts.

The tokeniser is Card and Smith's: it splits at white space and slashes, splits off punctuation, and lower-cases.
"""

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
    """A word or punctuation mark as it was typed. `start` and `end` slice it out of its text, in code points."""

    text: str
    start: int
    end: int


def split_words(text: str) -> tuple[Word, ...]:
    """Return the words and punctuation marks of a text, as typed and with their places."""
    return tuple(Word(match[0], *match.span()) for match in _WORD.finditer(text))


def split_terms(text: str) -> list[str]:
    """Return the words of a text as models see them, in lower case. There is one term for each of `split_words`."""
    words: list[str] = _WORD.findall(text)
    if text.isascii():
        return [word.lower() for word in words]
    return [unicodedata.normalize("NFC", word).lower().replace("’", "'") for word in words]


def normalize_text(text: str) -> str:
    """Return the form in which names and answers are compared, which ignores case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def hash_text(*parts: str) -> int:
    """Return a signed 64-bit hash of the texts, which is the same in every process."""
    digest = hashlib.blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


def without_word(text: str, word: Word) -> str:
    """Return the text with one word taken out, leaving its neighbours apart and no double space."""
    before = text[: word.start]
    after = text[word.end :]
    if not before or before.endswith(" "):
        return (before + after.removeprefix(" ")) if after else before.rstrip(" ")
    neighbours_would_fuse = split_terms(before + after) != split_terms(before) + split_terms(after)
    return f"{before} {after}" if neighbours_would_fuse else before + after


def changed_words(before: str, after: str) -> tuple[frozenset[int], frozenset[int]]:
    """Return the positions of the words that only `before` has, and of the words that only `after` has."""
    removed: set[int] = set()
    added: set[int] = set()
    matcher = SequenceMatcher(None, split_terms(before), split_terms(after), autojunk=False)
    for action, before_start, before_end, after_start, after_end in matcher.get_opcodes():
        if action != "equal":
            removed.update(range(before_start, before_end))
            added.update(range(after_start, after_end))
    return frozenset(removed), frozenset(added)
