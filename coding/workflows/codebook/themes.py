"""Finding themes among the responses, as a first codebook or to see what the codebook misses."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from coding.domain.codebook import Code, Codebook, code_key
from coding.domain.errors import InvalidInputError, NotReadyError, UnavailableError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import normalize_text, split_terms
from coding.models.kinds.registry import QUICK
from coding.models.text.downloads import download_if_missing
from coding.stats.themes import cluster_texts, distinctive_words, project_to_plane
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import UNDECIDED, WITH_TEXT, Entry, Filter
from coding.workflows.suggestions.stored_models import active_model
from coding.workflows.suggestions.text_vectors import TextVectors, chosen_encoder, quick_settings
from coding.workflows.suggestions.training_data import read_training_data

_MIN_TEXTS = 10  # fewer distinct texts than this are not clustered
_MAX_TEXTS = 6000  # with more distinct texts than this, the themes come from a sample
_MAX_POINTS_ON_MAP = 800
_MIN_FITTING_PROBABILITY = 0.35  # an undecided response is a misfit if no code is at least this probable
_MIN_AUTOMATIC_THEMES = 3  # the range of the number of themes, when the user names none
_MAX_AUTOMATIC_THEMES = 24
_WORDS_PER_THEME = 8
_TYPICAL_TEXTS_PER_THEME = 8
_WORDS_IN_NAME = 3
_MAX_NAME_LENGTH = 40  # characters of a typical response, which names a theme that has no words
_EXAMPLES_PER_CODE = 4  # shared among the themes that become one code, with at least one from each
_MAX_EXAMPLE_LENGTH = 200  # characters


class Theme(NamedTuple):
    """A cluster of responses that say similar things."""

    size: int
    """The number of responses, repeats included. It is an estimate if the themes come from a sample."""
    words: list[str]
    """The words that best tell this theme from the others."""
    typical: list[str]
    """The texts that are nearest to the theme's centre, the nearest first."""

    @property
    def name(self) -> str:
        """A provisional name, made of the theme's first words."""
        return ", ".join(self.words[:_WORDS_IN_NAME]).capitalize() or self.typical[0][:_MAX_NAME_LENGTH]


class Point(NamedTuple):
    """A text's place on the map of themes, where similar texts lie close together."""

    x: float
    y: float
    theme: int
    """The theme's position in `Themes.themes`."""
    text: str


@dataclass(frozen=True)
class Themes:
    """The themes that were found among a group's responses."""

    themes: list[Theme]
    """The themes, the largest first."""
    map: list[Point]
    """A point for each distinct text, up to 800 of them."""
    theme_of: dict[str, int]
    """The position of each text's theme. The keys are the texts, with their case and spacing normalized."""
    notes: list[str]
    """Anything that limits the result, such as the use of a sample."""


def find_themes(
    database: Database,
    group: Group,
    count: int | None = None,
    misfits: bool = False,
    with_map: bool = True,
    progress: Progress = no_progress,
    hidden: Collection[int] = (),
) -> Themes:
    """Cluster the group's responses into `count` themes, or into a number that suits the survey's size.

    With `misfits`, only the responses that were given no code, or that no code is likely for, are clustered. The
    keys in `hidden` are then left out, because listing a response as a misfit would give its codes away.
    """
    if count is not None and count < 2:
        raise InvalidInputError("Themes are told apart from each other. Ask for 2 or more.")
    notes = []
    try:
        download_if_missing(chosen_encoder(database, group), sub_progress(progress, 0, 0.2))
    except UnavailableError:
        notes.append("The language model could not be downloaded, so these themes go by spelling and not by meaning.")
    answers = _misfit_answers(database, group, hidden) if misfits else _all_answers(database, group)
    text_by_key, repeats_by_key = _sample_distinct_texts(answers)
    texts = list(text_by_key.values())
    if len(texts) < _MIN_TEXTS:
        needed = "different responses that no code fits" if misfits else "different responses"
        raise NotReadyError(f"Themes need {_MIN_TEXTS} {needed}, and there are {len(texts)}. Read them in Review.")

    repeats = np.array(list(repeats_by_key.values()), dtype=np.float64)
    scale = sum(answers.values()) / repeats.sum()
    if scale > 1:
        notes.append(f"They come from a sample of {len(texts):,} different responses, so their sizes are estimates.")
    vectors = TextVectors.of(database, group).vectors(texts, sub_progress(progress, 0.2, 0.7))

    progress(0.7, "Grouping the responses")
    labels, similarity = cluster_texts(vectors, repeats, count or _automatic_count(len(texts)))
    rank_by_size = np.argsort(np.argsort(-np.bincount(labels, repeats), kind="stable"))
    labels = rank_by_size[labels]
    themes = _describe_themes(texts, labels, similarity, repeats, scale)

    progress(0.85, "Drawing the map")
    places = project_to_plane(vectors[:_MAX_POINTS_ON_MAP]).tolist() if with_map else []
    points = [Point(x, y, int(labels[row]), texts[row]) for row, (x, y) in enumerate(places)]
    return Themes(themes=themes, map=points, theme_of=dict(zip(text_by_key, labels.tolist(), strict=True)), notes=notes)


def _all_answers(database: Database, group: Group) -> dict[Response, int]:
    with database.read() as db:
        return responses.distinct_answers(db, group.id, Filter(statuses=WITH_TEXT))


def _misfit_answers(database: Database, group: Group, hidden: Collection[int]) -> dict[Response, int]:
    """Return the answers that were given no code, and the undecided ones for which no code is likely."""
    with database.read() as db:
        entries = list(responses.entries(db, group.id, Filter(statuses=WITH_TEXT)))
    keys = [entry.response.key for entry in entries if entry.standing.decided and not entry.standing.codes]
    undecided = [entry for entry in entries if entry.standing.status in UNDECIDED]
    fits = _best_probabilities(database, group, undecided) >= _MIN_FITTING_PROBABILITY
    keys += [entry.response.key for entry in compress(undecided, ~fits)]
    with database.read() as db:
        return responses.distinct_answers(db, group.id, Filter(keys=tuple(keys), without=tuple(hidden)))


def _best_probabilities(database: Database, group: Group, entries: Sequence[Entry]) -> np.ndarray:
    """Return each response's highest probability. They are made anew unless the stored ones cover every code."""
    model = active_model(database, group)
    stored = [entry.suggestion.probabilities.max() for entry in entries if entry.suggestion]
    if not group.codebook or not entries:
        return np.zeros(len(entries))
    if model and model.known_codes == set(group.codebook.ids) and len(stored) == len(entries):
        return np.array(stored)
    quick = QUICK.model.fit(read_training_data(database, group).data, quick_settings(database, group))
    return np.asarray(quick.probabilities([entry.response for entry in entries]).max(axis=1))


def _sample_distinct_texts(answers: Mapping[Response, int]) -> tuple[dict[str, str], dict[str, int]]:
    """Return the first `_MAX_TEXTS` distinct texts and their numbers of responses, both keyed by normalized text."""
    text_by_key: dict[str, str] = {}
    repeats_by_key: dict[str, int] = {}
    for response, repeats in answers.items():
        key = normalize_text(response.text)
        if key in text_by_key or len(text_by_key) < _MAX_TEXTS:
            text_by_key.setdefault(key, response.text.strip())
            repeats_by_key[key] = repeats_by_key.get(key, 0) + repeats
    return text_by_key, repeats_by_key


def _automatic_count(text_count: int) -> int:
    return int(np.clip(np.sqrt(text_count) / 2, _MIN_AUTOMATIC_THEMES, _MAX_AUTOMATIC_THEMES))


def _describe_themes(
    texts: Sequence[str], labels: np.ndarray, similarity: np.ndarray, repeats: np.ndarray, scale: float
) -> list[Theme]:
    """Return each theme's size, words and typical texts.

    The arrays hold one value for each text: its theme, its similarity to that theme's centre, and its number of
    responses. `scale` turns a number of responses in the sample into a number in the survey.
    """
    words_by_theme = distinctive_words([_words_of(text) for text in texts], labels.tolist(), most=_WORDS_PER_THEME)
    themes = []
    for label in sorted(words_by_theme):
        rows = np.flatnonzero(labels == label)
        nearest_first = rows[np.argsort(-similarity[rows], kind="stable")]
        typical = [texts[row] for row in nearest_first[:_TYPICAL_TEXTS_PER_THEME]]
        themes.append(Theme(size=round(repeats[rows].sum() * scale), words=words_by_theme[label], typical=typical))
    return themes


def _words_of(text: str) -> list[str]:
    return [term for term in split_terms(text) if term[0].isalpha()]


def themes_to_codes(themes: Sequence[Theme], names: Mapping[int, str], codebook: Codebook) -> list[Code]:
    """Return a code for each name, with typical responses as its examples. `names` is keyed by the themes' positions.

    Themes with the same name become one code, which is the codebook's code if it has one of that name. Themes with
    an empty name are dropped.
    """
    name_by_key: dict[str, str] = {}
    themes_by_key: dict[str, list[Theme]] = {}
    for position, name in names.items():
        if name.strip():
            name_by_key.setdefault(code_key(name), name)
            themes_by_key.setdefault(code_key(name), []).append(themes[position])
    codes = []
    for key, name in name_by_key.items():
        code = codebook.find(name) or Code(name)
        examples = list(code.examples)
        examples_per_theme = max(_EXAMPLES_PER_CODE // len(themes_by_key[key]), 1)
        for theme in themes_by_key[key]:
            examples += [text[:_MAX_EXAMPLE_LENGTH] for text in theme.typical[:examples_per_theme]]
        codes.append(replace(code, examples=tuple(dict.fromkeys(examples))))
    return codes
