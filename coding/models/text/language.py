"""Choosing an encoder that can read the survey."""

from collections.abc import Sequence

from coding.models.base.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER

_MAX_FOREIGN_SHARE = 0.1  # above this, the survey needs the multilingual encoder
_MIN_BYTES = 25  # shorter English answers are often taken for other languages
_MIN_LONG_TEXTS = 50  # fewer are too few to count, so the texts are joined and classified as one

# These limit the work on a large survey.
_MAX_TEXTS_CLASSIFIED = 400
_MAX_TEXTS_JOINED = 150
_CHARACTERS_CLASSIFIED = 2000
_CHARACTERS_SEARCHED_FOR_A_LETTER = 50


def encoder_for(texts: Sequence[str]) -> str:
    """Return the multilingual encoder if over a tenth of the distinct texts are not English, else the default one."""
    return MULTILINGUAL_ENCODER if _is_multilingual(texts) else DEFAULT_ENCODER


def _is_multilingual(texts: Sequence[str]) -> bool:
    with_letters = [text for text in texts if any(map(str.isalpha, text[:_CHARACTERS_SEARCHED_FOR_A_LETTER]))]
    if not with_letters:
        return False
    long_texts = [text for text in with_letters if len(text.encode("utf-8", "replace")) >= _MIN_BYTES]
    if len(long_texts) < _MIN_LONG_TEXTS:
        return _is_foreign(" ".join(_evenly_spaced(with_letters, _MAX_TEXTS_JOINED)))
    sample = _evenly_spaced(long_texts, _MAX_TEXTS_CLASSIFIED)
    return sum(map(_is_foreign, sample)) > _MAX_FOREIGN_SHARE * len(sample)


def _is_foreign(text: str) -> bool:
    from py3langid import classify

    language, _ = classify(text[:_CHARACTERS_CLASSIFIED].lower())
    return bool(language != "en")


def _evenly_spaced(texts: list[str], limit: int) -> list[str]:
    return texts[:: 1 + len(texts) // limit]
