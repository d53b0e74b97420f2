"""The quick model. It starts from the codebook's own words, and never trains its encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_words
from coding.models.base.cache import Cache
from coding.models.base.settings import QuickSettings
from coding.models.base.storage import load_parts, save_parts
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.quick.catch_all import with_usual_answers
from coding.models.kinds.quick.clause_scorer import ClauseScorer
from coding.models.kinds.quick.code_similarity import descriptions_of
from coding.models.kinds.quick.ngrams import NgramFamily, NgramFeatures
from coding.models.kinds.quick.regression import RegressionScorer
from coding.models.kinds.quick.vocabulary import Vocabulary
from coding.models.text.clauses import split_clauses
from coding.models.text.downloads import download_if_missing
from coding.models.text.embeddings import Embeddings
from coding.models.text.language import encoder_for

MAX_ROWS = 20_000
"""The most distinct coded responses to fit on. Of more, a random sample is used."""
MAX_CLAUSES = 4000
"""The most clauses of coded answers that the clause scorer takes. Its time grows with the cube of their number."""
_FEW_ROWS = 1000  # below this, uncoded responses have something to add
_MAX_UNCODED = 1000  # how many of them are used
_CHUNK_CHARACTERS = 100_000  # of the responses whose features are in memory at once
_CHARACTERS_FOR_EACH = 50  # what a response counts for beside its text


def fits_clause_scorer(rows: TrainingSet) -> bool:
    """Return whether these distinct coded rows are few enough to be learnt clause by clause."""
    return len(rows) <= MAX_CLAUSES and sum(len(split_clauses(each.text)) for each in rows.responses) <= MAX_CLAUSES


@dataclass(eq=False)
class QuickModel:
    """A model that starts from the codebook's words, and learns corrections from the coded responses."""

    codes: tuple[str, ...]
    settings: QuickSettings
    scorer: ClauseScorer | RegressionScorer

    @classmethod
    def fit(
        cls, data: TrainingSet, settings: QuickSettings, progress: Progress = no_progress, previous: Self | None = None
    ) -> Self:
        """Fit the model. Of `previous` it keeps only the sort of scorer, so that a calibration carries over."""
        rows, repeats = _sample_distinct_rows(data, settings.seed)
        responses = list(rows.responses)
        if len(rows) < _FEW_ROWS:
            responses += data.uncoded[:: 1 + len(data.uncoded) // _MAX_UNCODED]
        embeddings = None
        if settings.embeddings:
            settings = settings.changed(encoder=settings.encoder or encoder_for([each.text for each in responses]))
            download_if_missing(settings.encoder, sub_progress(progress, 0, 0.1))
            embeddings = Embeddings.of(settings.encoder, data.cache)
        questions = sorted({response.question.name for response in responses})
        descriptions = [Response(text) for code in data.codebook for text in descriptions_of(with_usual_answers(code))]
        ngrams = NgramFeatures.learn([*responses, *descriptions], with_question=len(questions) > 1)
        by_clause = embeddings is not None and (previous.reads_clauses if previous else fits_clause_scorer(rows))
        scorer = (ClauseScorer if by_clause else RegressionScorer).fit(
            Vocabulary(ngrams, questions, embeddings),
            rows,
            repeats,
            responses,
            settings.penalty,
            sub_progress(progress, 0.1, 1),
        )
        return cls(data.codebook.names, settings, scorer)

    @property
    def reads_clauses(self) -> bool:
        """Whether the model scores each clause of an answer."""
        return isinstance(self.scorer, ClauseScorer)

    def log_odds(self, responses: Sequence[Response]) -> NDArray[np.float64]:
        """Return the log-odds, as responses x codes. Embeddings are saved only if every response has a key."""
        log_odds = np.zeros((len(responses), len(self.codes)))
        keep = all(response.key for response in responses)
        sizes = np.cumsum([len(response.text) + _CHARACTERS_FOR_EACH for response in responses])
        starts = np.flatnonzero(np.diff(sizes // _CHUNK_CHARACTERS, prepend=-1))
        for start, end in pairwise([*starts, len(responses)]):
            log_odds[start:end] = self.scorer.log_odds(responses[start:end], keep=keep)
        return log_odds

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        """Return the probability of each code, as responses x codes."""
        return np.asarray(expit(self.log_odds(responses)))

    def explain(self, response: Response) -> Explanation:
        """Return each word's part of each code's log-odds."""
        log_odds, by_word, question = self.scorer.explain(response)
        return Explanation(
            text=response.text,
            words=split_words(response.text),
            codes=self.codes,
            probabilities=expit(log_odds),
            values=by_word.T,
            unit=Unit.LOG_ODDS,
            bias=log_odds - question - by_word.sum(axis=0),
            question=question,
        )

    def save(self, folder: Path, prefix: str = "") -> None:
        """Write the model's files to a folder."""
        ngrams, questions, _, embeds_whole_answers = self.scorer.vocabulary
        facts = {
            "codes": self.codes,
            "settings": self.settings.model_dump(),
            "questions": questions,
            "words": ngrams.words.names,
            "characters": ngrams.characters.names,
            "reads_clauses": self.reads_clauses,
            "embeds_whole_answers": embeds_whole_answers,
        }
        arrays = self.scorer.to_arrays() | {"words": ngrams.words.rarity, "characters": ngrams.characters.rarity}
        save_parts(folder, facts, arrays, prefix)

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None, prefix: str = "") -> Self:
        """Read a model that `save` wrote. One from version 1.0 never reads clauses."""
        facts, arrays = load_parts(folder, prefix)
        settings = QuickSettings(**facts["settings"])
        ngrams = NgramFeatures(
            words=NgramFamily(facts["words"], arrays["words"]),
            characters=NgramFamily(facts["characters"], arrays["characters"]),
            with_question=len(facts["questions"]) > 1,
        )
        embeddings = Embeddings.of(settings.encoder, cache or Cache()) if settings.embeddings else None
        scorer_class = ClauseScorer if facts.get("reads_clauses") else RegressionScorer
        vocabulary = Vocabulary(ngrams, facts["questions"], embeddings, facts.get("embeds_whole_answers", True))
        scorer = scorer_class.from_arrays(vocabulary, arrays)
        return cls(tuple(facts["codes"]), settings, scorer)


def _sample_distinct_rows(data: TrainingSet, seed: int) -> tuple[TrainingSet, NDArray[np.float64]]:
    """Return at most `MAX_ROWS` distinct rows, and how many responses each stands for."""
    rows, repeats = data.distinct()
    if len(rows) <= MAX_ROWS:
        return rows, repeats
    chosen = np.random.default_rng(seed).permutation(len(rows))[:MAX_ROWS]
    return rows.take(chosen), repeats[chosen]
