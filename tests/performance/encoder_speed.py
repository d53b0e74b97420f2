"""The fine-tuned model's speed beside its peers, on the same encoder, data and cores, in one run.

    pip install setfit sentence-transformers accelerate
    python -m tests.performance.encoder_speed DATA_FOLDER [trainer] [setfit] [prediction]

SetFit takes a quarter of an hour. It exits with 1 if a target is missed.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

from coding.benchmark.surveys import read_survey
from coding.models.base.settings import DEFAULT_ENCODER, TunedSettings
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.code_sets import decode_for_expected_f1
from coding.models.kinds.tuned.model import TunedModel
from coding.models.text.downloads import download_if_missing
from coding.models.text.hardware import bf16_is_faster
from coding.stats.metrics import sample_f1

EPOCHS = 4


def split(folder, name, coded=None):
    survey, test = read_survey(Path(folder), name)
    everything = TrainingSet(survey.responses, survey.labels, survey.codebook)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~test))[:coded]
    return everything.take(rows), everything.take(np.flatnonzero(test))


def timed(work):
    """On one thread processor time is the fairer clock, as other programs do not disturb it."""
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter
    started = clock()
    result = work()
    return result, clock() - started


def f1(test, probabilities):
    """Every peer gets our decoding, or its own threshold of 0.5 if that serves it better."""
    return max(
        sample_f1(test.labels, sets)
        for sets in (decode_for_expected_f1(probabilities, at_least_one=True), probabilities >= 0.5)
    )


def texts(data):
    return [response.text for response in data.responses]


def ours(training, test, **settings):
    model, seconds = timed(lambda: TunedModel.fit(training, TunedSettings(encoder=DEFAULT_ENCODER, **settings)))
    suggested = decode_for_expected_f1(model.probabilities(test.responses), at_least_one=True)
    return model, seconds, sample_f1(test.labels, suggested)


def report(what, peer, ours, times, f1s, met):
    cells = [what, f"{peer:.1f}", f"{ours:.1f}", f"{peer / ours:.2f}", f"{times}", f1s, "met" if met else "MISSED"]
    print(f"| {' | '.join(cells)} |", flush=True)
    return met


def trainer(folder):
    """Stock arguments, except the epochs, and our batch size and learning rate, without which it learns little."""
    import transformers

    training, test = split(folder, "terrorists")
    model, seconds, score = ours(training, test, epochs=EPOCHS)
    tokeniser = transformers.AutoTokenizer.from_pretrained(download_if_missing(DEFAULT_ENCODER))
    network = transformers.AutoModelForSequenceClassification.from_pretrained(
        download_if_missing(DEFAULT_ENCODER), num_labels=len(test.codebook), problem_type="multi_label_classification"
    )

    def rows(data):
        pairs = zip(texts(data), data.labels.astype(float).tolist(), strict=True)
        return [dict(tokeniser(text, truncation=True), labels=labels) for text, labels in pairs]

    with tempfile.TemporaryDirectory() as out:
        arguments = transformers.TrainingArguments(
            out,
            num_train_epochs=EPOCHS,
            per_device_train_batch_size=16,
            learning_rate=model.settings.learning_rate,
            save_strategy="no",
            disable_tqdm=True,
        )
        peer = transformers.Trainer(network, arguments, train_dataset=rows(training), processing_class=tokeniser)
        peer.remove_callback(transformers.PrinterCallback)
        _, theirs = timed(peer.train)
        their_score = f1(test, expit(peer.predict(rows(test)).predictions))
    met = theirs >= 2 * seconds and score >= their_score
    return report("Training on `terrorists`: `Trainer`", theirs, seconds, 2, f"{their_score:.3f}, {score:.3f}", met)


def setfit(folder):
    import setfit
    from datasets import Dataset

    training, test = split(folder, "issues", coded=500)
    _, seconds, score = ours(training, test)
    model = setfit.SetFitModel.from_pretrained(DEFAULT_ENCODER, multi_target_strategy="one-vs-rest")
    with tempfile.TemporaryDirectory() as out:
        arguments = setfit.TrainingArguments(out, num_iterations=20, save_strategy="no", show_progress_bar=False)
        data = Dataset.from_dict({"text": texts(training), "label": training.labels.tolist()})
        _, theirs = timed(setfit.Trainer(model, arguments, train_dataset=data).train)
    their_score = f1(test, np.asarray(model.predict_proba(texts(test))))
    met = theirs >= 20 * seconds and score > their_score
    return report("Training on 500 of `issues`: SetFit", theirs, seconds, 20, f"{their_score:.3f}, {score:.3f}", met)


def prediction(folder):
    """The best of three rounds each, over the survey's distinct texts. Accuracy is that of its test rows."""
    from sentence_transformers import SentenceTransformer

    training, test = split(folder, "US")
    model = ours(training, test)[0]
    distinct = list({response.text: response for response in (*training.responses, *test.responses)}.values())
    peer = SentenceTransformer(DEFAULT_ENCODER)
    works = [
        lambda: peer.encode([response.text for response in distinct]),
        lambda: model.log_odds(distinct, in_bf16=False),
        lambda: model.log_odds(distinct, in_bf16=True),
    ]
    theirs, full, reduced = np.min([[timed(work)[1] for work in works] for _ in range(3)], axis=0)
    before, after = (f1(test, expit(model.log_odds(test.responses, in_bf16))) for in_bf16 in (False, True))
    same = report("Prediction on `US`, 32 bits: `encode`", theirs, full, 1, f"–, {before:.3f}", theirs >= full)
    met = bf16_is_faster() and theirs >= 2 * reduced and after >= before - 0.005
    return report("The same, ours in bf16", theirs, reduced, 2, f"–, {after:.3f}", met) and same


def main(folder, *names):
    print(f"{torch.get_num_threads()} thread(s)\n")
    print(
        "| Task: peer | Peer, s | Ours, s | Ratio | Target | Sample F1: peer, ours | |\n|---|---|---|---|---|---|---|"
    )
    tasks = [task for task in (trainer, setfit, prediction) if task.__name__ in names or not names]
    return not all([task(folder) for task in tasks])  # noqa: C419  (every one is to run)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
