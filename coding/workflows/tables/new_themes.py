"""Finding the themes that are new in a wave, whatever the codebook says."""

from typing import NamedTuple

import numpy as np

from coding.domain.errors import NotFoundError, NotReadyError
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress
from coding.domain.tokens import normalize_text
from coding.store.database import Database
from coding.workflows.codebook.themes import find_themes
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.levels import MISSING

_MIN_GROWTH = 2  # a new theme's share is at least this many times what it was
_SIGNIFICANCE = 0.05  # over all the themes together
_EXAMPLES = 3


class NewTheme(NamedTuple):
    """A cluster of similar responses that is far more common in one wave than in those before it."""

    words: list[str]
    """The words that best tell it from the other themes."""
    share: float
    """Its unweighted share of the wave's responses."""
    earlier_share: float
    """Its share of the responses of all earlier waves."""
    examples: list[str]
    """Responses of the wave that belong to it."""


def find_new_themes(
    database: Database, table: CodedTable, wave: str | None = None, progress: Progress = no_progress
) -> list[NewTheme]:
    """Return the themes that have at least doubled in a wave, by default the last, beyond what chance would give.

    The themes are found in all waves together, so that Fisher's exact test treats every wave alike.
    """
    waves = table.levels("wave")
    names = [name for name in waves.names if name != MISSING]
    if len(names) < 2:
        raise NotReadyError("New themes are found by comparing waves, and the group has only one. Import another.")
    if wave is not None and wave not in names[1:]:
        raise NotFoundError(f"“{wave}” is no wave with another before it. Choose from {format_names(names[1:])}.")
    position = names.index(wave) if wave else len(names) - 1
    found = find_themes(database, table.group, with_map=False, progress=progress)
    texts = [entry.response.text for entry in table.entries]
    theme_of = np.array([found.theme_of.get(normalize_text(text), -1) for text in texts])
    is_clustered = table.counted & (theme_of >= 0)
    is_now = is_clustered & (waves.of_row == position)
    now = np.bincount(theme_of[is_now], minlength=len(found.themes))
    before = np.bincount(theme_of[is_clustered & (waves.of_row < position)], minlength=len(found.themes))
    from scipy.stats import hypergeom  # it takes a second to import, which every command would pay

    p_values = hypergeom.sf(now - 1, now.sum() + before.sum(), now + before, now.sum())
    new_themes = []
    for number, theme in enumerate(found.themes):
        share = now[number] / max(now.sum(), 1)
        earlier_share = before[number] / max(before.sum(), 1)
        if p_values[number] < _SIGNIFICANCE / len(found.themes) and share >= _MIN_GROWTH * earlier_share:
            own = dict.fromkeys(texts[row].strip() for row in np.flatnonzero(is_now & (theme_of == number)))
            examples = list(dict.fromkeys([*(text for text in theme.typical if text in own), *own]))[:_EXAMPLES]
            new_themes.append(NewTheme(theme.words, float(share), float(earlier_share), examples))
    return sorted(new_themes, key=lambda theme: theme.earlier_share - theme.share)
