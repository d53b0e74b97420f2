"""Parts of speech and named entities, for English: one tag for each word of `split_words`, or "" for none."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from coding.domain.progress import Progress, no_progress
from coding.domain.tokens import split_words
from coding.models.base.batches import prediction_batches
from coding.models.base.cache import Cache
from coding.models.base.settings import ENTITY_TAGGER

_WINDOW = 120  # words; leaves room for four sub-words each


def parts_of_speech(texts: Sequence[str], kept: Cache) -> list[list[str]]:
    """Penn Treebank tags from TextBlob's pattern tagger."""

    def tag(missing: list[str]) -> Iterator[tuple[str, list[str]]]:
        from textblob.en import parser

        for text in missing:
            # The tagger takes a word in capitals for a name, and many people type whole answers so.
            words = [word.text.lower() if text.isupper() else word.text for word in split_words(text)]
            yield text, [tagged[1] for tagged in parser.find_tags(words)]

    return kept.tags("parts-of-speech", texts, tag)


def named_entities(texts: Sequence[str], kept: Cache, progress: Progress = no_progress) -> list[list[str]]:
    """PER, ORG, LOC or MISC, from DistilBERT fine-tuned on CoNLL-2003."""
    return kept.tags("named-entities", texts, lambda missing: _find_entities(missing, progress))


@cache
def _entity_tagger() -> tuple[Any, Any]:
    from transformers import AutoModelForTokenClassification

    from coding.models.text.pretrained import load_pretrained

    return load_pretrained(ENTITY_TAGGER, AutoModelForTokenClassification)


def _find_entities(texts: list[str], progress: Progress) -> Iterator[tuple[str, list[str]]]:
    progress(0, "Loading the named-entity tagger")
    words = [[word.text for word in split_words(text)] for text in texts]
    batches = prediction_batches([len(sentence) + 2 for sentence in words], most_tokens=512)
    for done, batch in enumerate(batches):
        progress(done / len(batches), "Finding named entities")
        windows = [(i, start) for i in batch for start in range(0, len(words[i]), _WINDOW)]
        tags: dict[int, list[str]] = {i: [] for i in batch}
        found = _tag_windows([words[i][start : start + _WINDOW] for i, start in windows]) if windows else []
        for (i, _), window in zip(windows, found, strict=True):
            tags[i] += window
        yield from ((texts[i], tags[i]) for i in batch)


def _tag_windows(windows: list[list[str]]) -> list[list[str]]:
    import torch

    tokeniser, network = _entity_tagger()
    encoded = tokeniser(windows, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt")
    with torch.inference_mode():
        best = network(encoded["input_ids"], encoded["attention_mask"]).logits.argmax(-1).tolist()
    tags = [[""] * len(window) for window in windows]
    for row, labels in enumerate(best):
        # Backwards, so that a word ends up with the tag of its first sub-word.
        for word, label in reversed(list(zip(encoded.word_ids(row), labels, strict=True))):
            if word is not None:
                tags[row][word] = network.config.id2label[label].partition("-")[2]
    return tags
