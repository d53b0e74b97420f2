"""Commands that train, explain and manage models."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coding.cli.shared import Folder, GroupName, Scheduler, TrialSeconds, open_project, print_text, progress_bar
from coding.domain.errors import InvalidInputError
from coding.domain.phrases import format_count

if TYPE_CHECKING:
    from coding.workflows.suggestions.stored_models import StoredModel

ModelChoice = Annotated[
    str | None, typer.Option("--model", help="A kind (its newest) or a number; the active one by default.")
]

# These are arguments of `Project.train`, or options of their own, and so cannot be passed on as settings.
_RESERVED_NAMES = ("model", "effort", "preset", "search", "group", "progress", "keep_active", "start_from")
_CODES_EXPLAINED = 5  # how many of the likeliest codes `explain` lists


def train(
    project: Folder,
    model: Annotated[
        str, typer.Option(metavar="KIND", help="auto, quick, tuned, linear, rnn, lstm, vectors or encoder.")
    ] = "auto",
    effort: Annotated[str, typer.Option(help="For auto: quick, standard or thorough.")] = "standard",
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_FOLDER", help="On the Hugging Face hub or here; by default it follows the language."
        ),
    ] = None,
    preset: Annotated[str | None, typer.Option(metavar="NAME", help="unigram, table5-GROUP or table6-GROUP.")] = None,
    setting: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Fix one setting; may be repeated.")
    ] = None,
    search: Annotated[int | None, typer.Option(metavar="TRIALS", help="Search for settings; the paper ran 40.")] = None,
    reusable_holdout: Annotated[bool, typer.Option(help="Show the search noisy scores.")] = True,
    minutes: Annotated[float | None, typer.Option(help="Time for the whole search.")] = None,
    trial_seconds: TrialSeconds = None,
    scheduler: Scheduler = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed and data give the same model.")] = 0,
    keep_active: Annotated[bool, typer.Option("--keep-active", help="Store it beside the active model.")] = False,
    start_from: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Fine-tune from this model of another group, or from a file.")
    ] = None,
    group: GroupName = None,
) -> None:
    """Train on what people have coded, and suggest codes for every response."""
    from coding.models.search.plan import Search

    settings: dict[str, Any] = {"seed": seed}
    if encoder:
        settings["encoder"] = encoder
    settings |= _parse_settings(setting or [])
    plan = None
    if search is not None:
        plan = Search(
            trials=search,
            reusable_holdout=reusable_holdout,
            minutes=minutes,
            trial_seconds=trial_seconds,
            scheduler=scheduler,
        )
    elif minutes or trial_seconds or scheduler:
        raise InvalidInputError("Time limits and a scheduler belong to a search. Add --search 40.")
    with progress_bar() as progress:
        opened = open_project(project, group)
        stored = opened.train(
            model,
            effort=effort,
            preset=preset,
            search=plan,
            keep_active=keep_active,
            start_from=start_from,
            progress=progress,
            **settings,
        )
    role = (
        "It is now the active model." if opened.group().active_model == stored.id else "It is stored, and not active."
    )
    print_text("\n".join([f"{_summarize_model(stored)} {role}", *stored.about.notes]))
    if plan:
        print_text(f"The best of {len(stored.about.trials)} trials:")
        print_text("\n".join(f"  {title}: {value}" for title, value in stored.about.describe().items()))


def _parse_settings(assignments: list[str]) -> dict[str, str]:
    settings = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals or name in _RESERVED_NAMES:
            raise InvalidInputError(
                f"--set takes a model's setting and its value, such as hidden=64, not “{assignment}”."
            )
        settings[name] = value
    return settings


def _summarize_model(model: "StoredModel") -> str:
    evaluation = model.about.evaluation
    if evaluation is None:
        return f"{model.title}: not tested, so its probabilities are uncalibrated."
    low, high = evaluation.intervals["sample_f1"]
    origin = " of the project that it came from" if model.loaded_from else ""
    assisted = f", {evaluation.assisted} of them coded with a suggestion in view" if evaluation.assisted else ""
    return (
        f"{model.title}: sample F1 {evaluation.scores['sample_f1']:.3f} (95% interval {low:.3f} to {high:.3f}) on "
        f"{evaluation.held_out:,} held-out responses{origin}{assisted}."
    )


def explain(
    project: Folder,
    text: Annotated[str, typer.Argument(help="Any text; nothing is stored.")],
    model: ModelChoice = None,
    question: Annotated[str | None, typer.Option(metavar="NAME", help="The group's first by default.")] = None,
    gradients: Annotated[bool, typer.Option("--gradients", help="Integrated gradients of a neural network.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Every code's value for every word.")] = False,
    deletion: Annotated[
        bool, typer.Option("--deletion", help="Find the fewest words that a suggestion rests on.")
    ] = False,
    group: GroupName = None,
) -> None:
    """Suggest codes for a text, and show the words behind them."""
    opened = open_project(project, group)
    explanation = opened.explain(text, model=model, question=question, gradients=gradients)
    found = opened.smallest_deletion(text, model=model, question=question) if deletion else None
    if as_json:
        extra = {"deletion": found and asdict(found)} if deletion else {}
        print(json.dumps(explanation.to_json() | extra))
        return
    model_name = "The active model" if model is None else f"Model {model}"
    print_text(f"{model_name}. Suggested codes are starred. Words are shown with their {explanation.unit}.")
    for code in explanation.likeliest(_CODES_EXPLAINED):
        values = explanation.values_for(code)
        words = ", ".join(
            f"{explanation.words[index].text} {values[index]:.2f}" for index in explanation.evidence(code)
        )
        star = "*" if code in explanation.suggested else " "
        line = f"{star} {explanation.probability(code):4.0%}  {code}"
        if explanation.second_opinion is not None:
            words = f"{words} [second opinion] {explanation.second_opinion[explanation.codes.index(code)]:.2f}".lstrip()
        print_text(f"{line}: {words}" if words else line)
    if deletion:
        print_text(found or "No deletion of up to six words was found that takes a suggested code away.")


def list_models(project: Folder, group: GroupName = None) -> None:
    """List the models, newest first. The active one is starred."""
    opened = open_project(project, group)
    active = opened.group().active_model
    lines = []
    for model in opened.models.all():
        star = "*" if model.id == active else " "
        lines.append(f"{star} {_summarize_model(model)}")
    print_text("\n".join(lines) or "No model yet.")


def curve(project: Folder, group: GroupName = None) -> None:
    """Would coding 200 more help? Shows the quick model's learning curve."""
    with progress_bar() as progress:
        learning_curve = open_project(project, group).models.curve(progress=progress)
    lines = [f"{size:6,} coded: sample F1 {score:.3f}" for size, score in learning_curve.points]
    print_text("\n".join([*lines, str(learning_curve)]))


def use(
    project: Folder,
    model: Annotated[str, typer.Argument(help="A number, or a kind for its newest.")],
    group: GroupName = None,
) -> None:
    """Make a model the active one."""
    with progress_bar() as progress:
        stored = open_project(project, group).models.use(model, progress=progress)
    print_text(f"{stored.title} is now the active model.")


def save(
    project: Folder,
    out: Annotated[Path, typer.Argument(help="Such as party.scmodel.")],
    model: ModelChoice = None,
    group: GroupName = None,
) -> None:
    """Write a model to one file."""
    open_project(project, group).models.save(out, model)
    print_text(f"Wrote {out}.")


def load(project: Folder, file: Annotated[Path, typer.Argument(help="A model file.")], group: GroupName = None) -> None:
    """Load a model file and make it active. Codes are matched by name."""
    opened = open_project(project, group)
    with progress_bar() as progress:
        stored = opened.models.load(file, progress=progress)
    print_text("\n".join([f"{stored.title} is now the active model.", *stored.mismatches(opened.group())]))


def fetch_weights(
    names: Annotated[list[str] | None, typer.Argument(help="On the Hugging Face hub; by default, ours.")] = None,
    to: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Copy them here, such as to a USB stick.")] = None,
) -> None:
    """Download the language models now, for a computer that will have no network."""
    from coding.models.text import downloads

    with progress_bar() as progress:
        folders = downloads.fetch_weights(names or (), to=to, progress=progress)
    message = f"{format_count(len(folders), 'language model')} ready, with no need of a network."
    if to:
        message += f" Copy {to / downloads.OFFLINE_WEIGHTS_FOLDER} into the other computer's projects folder."
    print_text(message)
