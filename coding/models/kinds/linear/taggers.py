"""Parts of speech and named entities, for English: one tag for each word of `split_words`, or "" for none."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from coding.domain.progress import Progress, no_progress
from coding.domain.tokens import split_words
from coding.models.base.batches import prediction_batches
from coding.models.base.cache import Cache
from coding.models.base.settings import ENTITY_TAGGER

_WINDOW_WORDS = 120  # leaves room for four sub-words each
_BATCH_WORDS = 512
_SPECIAL_TOKENS = 2  # round each text


def parts_of_speech(texts: Sequence[str], cache: Cache) -> list[list[str]]:
    """Return each text's Penn Treebank tags, from TextBlob's pattern tagger."""

    def tag(missing: list[str]) -> Iterator[tuple[str, list[str]]]:
        from textblob.en import parser

        for text in missing:
            # The tagger takes a word in capitals for a name, and many people type whole answers so.
            words = [word.text.lower() if text.isupper() else word.text for word in split_words(text)]
            yield text, [tagged[1] for tagged in parser.find_tags(words)]

    return cache.tags("parts-of-speech", texts, tag)


def named_entities(texts: Sequence[str], cache: Cache, progress: Progress = no_progress) -> list[list[str]]:
    """Return each text's entity tags (PER, ORG, LOC or MISC), from DistilBERT fine-tuned on CoNLL-2003."""
    return cache.tags("named-entities", texts, lambda missing: _find_entities(missing, progress))


@functools.cache
def _entity_tagger() -> tuple[Any, Any]:
    from transformers import AutoModelForTokenClassification

    from coding.models.text.pretrained import load_pretrained

    return load_pretrained(ENTITY_TAGGER, AutoModelForTokenClassification)


def _find_entities(texts: list[str], progress: Progress) -> Iterator[tuple[str, list[str]]]:
    progress(0, "Loading the named-entity tagger")
    words = [[word.text for word in split_words(text)] for text in texts]
    batches = prediction_batches([len(sentence) + _SPECIAL_TOKENS for sentence in words], _BATCH_WORDS)
    for done, batch in enumerate(batches):
        progress(done / len(batches), "Finding named entities")
        tags = _tag_sentences([words[row] for row in batch])
        yield from zip((texts[row] for row in batch), tags, strict=True)


def _tag_sentences(sentences: list[list[str]]) -> list[list[str]]:
    """Return each sentence's entity tags. A long sentence is read in several windows."""
    windows = []
    window_rows = []
    for row, words in enumerate(sentences):
        for start in range(0, len(words), _WINDOW_WORDS):
            windows.append(words[start : start + _WINDOW_WORDS])
            window_rows.append(row)
    tags: list[list[str]] = [[] for _ in sentences]
    if windows:
        for row, window_tags in zip(window_rows, _tag_windows(windows), strict=True):
            tags[row] += window_tags
    return tags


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
