"""Themes among the responses, as a first codebook or to see what the codebook misses."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from coding.domain.codebook import Code, Codebook, code_key
from coding.domain.decisions import Status
from coding.domain.errors import SurveyCoderError, UnavailableError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import normalize_text, split_terms
from coding.models.text.downloads import download_if_missing
from coding.stats.themes import cluster_texts, distinctive_words, project_to_plane
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import WITH_TEXT, Filter
from coding.workflows.suggestions.text_vectors import TextVectors, chosen_encoder

MOST_ANSWERS, _ON_MAP, _FEWEST = 6000, 800, 10
_UNLIKELY = 0.35


class Theme(NamedTuple):
    size: int
    """Responses, repeats included; an estimate where the themes come from a sample."""
    words: list[str]
    typical: list[str]

    @property
    def name(self) -> str:
        return ", ".join(self.words[:3]).capitalize() or self.typical[0][:40]


class Point(NamedTuple):
    x: float
    y: float
    theme: int
    text: str


@dataclass(frozen=True)
class Themes:
    themes: list[Theme]
    """The largest first."""
    map: list[Point]
    theme_of: dict[str, int]
    """By text, without regard to case and spacing."""
    notes: list[str]


def find_themes(
    database: Database,
    group: Group,
    count: int | None = None,
    misfits: bool = False,
    with_map: bool = True,
    progress: Progress = no_progress,
    hidden: Collection[int] = (),
) -> Themes:
    """With `misfits`, among the responses that were given no code, or that no code is likely for."""
    if count is not None and count < 2:
        raise SurveyCoderError("Themes are told apart from each other. Ask for 2 or more.")
    found = _misfits(database, group, hidden) if misfits else _everything(database, group)
    times: dict[str, int] = {}
    texts: dict[str, str] = {}
    for response, repeats in found.items():
        if (key := normalize_text(response.text)) in times or len(times) < MOST_ANSWERS:
            times[key] = times.get(key, 0) + repeats
            texts.setdefault(key, response.text.strip())
    if len(texts) < _FEWEST:
        which = "different responses that no code fits" if misfits else "different responses"
        raise SurveyCoderError(f"Themes need {_FEWEST} {which}, and there are {len(texts)}. Read them in Review.")
    notes = []
    try:
        download_if_missing(chosen_encoder(database, group), sub_progress(progress, 0, 0.2))
    except UnavailableError:
        notes.append("The language model could not be downloaded, so these themes go by spelling and not by meaning.")
    shown, repeats_of = list(texts.values()), np.array(list(times.values()), dtype=np.float64)
    scale = sum(found.values()) / repeats_of.sum()
    if scale > 1:
        notes.append(f"They come from a sample of {len(shown):,} different responses, so their sizes are estimates.")
    vectors = TextVectors.of(database, group).vectors(shown, sub_progress(progress, 0.2, 0.7))
    progress(0.7, "Grouping the responses")
    labels, nearness = cluster_texts(vectors, repeats_of, count or int(np.clip(np.sqrt(len(shown)) / 2, 3, 24)))
    sizes = np.bincount(labels, repeats_of)
    labels = np.argsort(np.argsort(-sizes, kind="stable"))[labels]
    words = distinctive_words(
        [[w for w in split_terms(text) if w[0].isalpha()] for text in shown], labels.tolist(), most=8
    )
    themes = []
    for theme in sorted(words):
        rows = np.flatnonzero(labels == theme)
        typical = [shown[row] for row in rows[np.argsort(-nearness[rows], kind="stable")][:8]]
        themes.append(Theme(round(repeats_of[rows].sum() * scale), words[theme], typical))
    progress(0.85, "Drawing the map")
    places = project_to_plane(vectors[:_ON_MAP]).tolist() if with_map else []
    points = [Point(x, y, int(labels[row]), shown[row]) for row, (x, y) in enumerate(places)]
    return Themes(themes, points, dict(zip(texts, labels.tolist(), strict=True)), notes)


def _everything(database: Database, group: Group) -> dict[Response, int]:
    with database.read() as db:
        return responses.distinct_answers(db, group.id, Filter(statuses=WITH_TEXT))


def _misfits(database: Database, group: Group, hidden: Collection[int]) -> dict[Response, int]:
    def fits(entry: responses.Entry) -> bool:
        if entry.standing.status in (Status.CODED, Status.DISPUTED):
            return bool(entry.standing.codes) or not entry.standing.decided
        return entry.suggestion is None or bool(entry.suggestion.probabilities.max() >= _UNLIKELY)

    with database.read() as db:
        keys = tuple(e.response.key for e in responses.entries(db, group.id, Filter(statuses=WITH_TEXT)) if not fits(e))
        return responses.distinct_answers(db, group.id, Filter(keys=keys, without=tuple(hidden)))


def themes_to_codes(themes: Sequence[Theme], names: Mapping[int, str], codebook: Codebook) -> list[Code]:
    """By each theme's position. Those with one name are merged, into the codebook's code if it has one of that name.
    Those with no name are dropped."""
    together: dict[str, list[tuple[str, Theme]]] = {}
    for position, name in names.items():
        if name.strip():
            together.setdefault(code_key(name), []).append((name, themes[position]))
    codes = []
    for same in together.values():
        code = codebook.find(same[0][0]) or Code(same[0][0])
        typical = (text[:200] for _, theme in same for text in theme.typical[: max(4 // len(same), 1)])
        codes.append(replace(code, examples=tuple(dict.fromkeys([*code.examples, *typical]))))
    return codes
