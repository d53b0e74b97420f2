"""Choosing an encoder that can read the survey."""

from collections.abc import Sequence

from coding.models.base.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER

_SAMPLE = 400
_TELLING = 25  # characters; shorter English answers are often taken for other languages
_MIXED = 0.1


def encoder_for(texts: Sequence[str]) -> str:
    """The multilingual one if a tenth of the distinct texts are not English."""
    from py3langid import classify

    def foreign(text: str) -> bool:
        return bool(classify(text[:2000].lower())[0] != "en")

    worded = [text for text in texts if any(character.isalpha() for character in text[:50])]
    telling = [text for text in worded if len(text.encode("utf-8", "replace")) >= _TELLING]
    if len(telling) < 50:  # too few to count, so all are read as one text
        return (
            MULTILINGUAL_ENCODER if worded and foreign(" ".join(worded[:: 1 + len(worded) // 150])) else DEFAULT_ENCODER
        )
    sample = telling[:: 1 + len(telling) // _SAMPLE]
    return MULTILINGUAL_ENCODER if sum(map(foreign, sample)) > _MIXED * len(sample) else DEFAULT_ENCODER
