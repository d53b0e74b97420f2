"""Fine-tuning from another question's or an earlier wave's model, which helps most while little is coded."""

from dataclasses import replace

import numpy as np

from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.groups import Group
from coding.domain.phrases import format_names
from coding.models.base.settings import DEEPER_ENCODER, DEFAULT_ENCODER
from coding.models.base.training_set import StartingModel, TrainingSet
from coding.models.kinds.registry import TUNED
from coding.models.text.language import encoder_for
from coding.store import groups
from coding.store.database import Database
from coding.workflows.suggestions.stored_models import StoredModel, list_models, open_model
from coding.workflows.suggestions.training_data import TrainingData


def list_starting_models(database: Database, group: Group) -> dict[int, tuple[Group, StoredModel]]:
    """Return the fine-tuned models that this group's fine-tuning can start from, with their groups, by number.

    Those trained in the group itself are left out: they have learnt the responses that a new model is tested on.
    """
    with database.read() as db:
        all_groups = groups.all_groups(db)
    return {
        model.id: (owner, model)
        for owner in all_groups
        for model in list_models(database, owner)
        if model.about.kind == TUNED.name and (model.loaded_from or owner.id != group.id)
    }


def describe_starting_model(owner: Group, model: StoredModel) -> str:
    """Return a model's title, and where it comes from."""
    origin = f"the file “{model.loaded_from}”" if model.loaded_from else f"the group “{owner.name}”"
    return f"{model.title} of {origin}"


def with_starting_model(database: Database, group: Group, coded: TrainingData, number: int | None) -> TrainingData:
    """Return the training data with the model of that number as its start, or refuse a model that cannot serve."""
    if number is None:
        return coded
    owner, model = _find(database, group, number)
    encoder = model.about.settings["encoder"]
    texts = list(dict.fromkeys(response.text for response in (*coded.data.responses, *coded.data.uncoded)))
    if encoder in (DEFAULT_ENCODER, DEEPER_ENCODER) and encoder_for(texts) != DEFAULT_ENCODER:
        raise InvalidInputError(
            f"{model.title} reads only English, and these responses are in another language. Train without it."
        )
    start = StartingModel(model.folder, encoder, describe_starting_model(owner, model))
    return replace(coded, data=replace(coded.data, starting_model=start))


def note_answers_learnt_before(database: Database, group: Group, number: int, held_out: TrainingSet) -> list[str]:
    """Return a note if the starting model has learnt any held-out answers, under its own questions or under these."""
    from coding.models.kinds.tuned.model import TunedModel

    owner, stored = _find(database, group, number)
    model = open_model(owner, stored).model
    assert isinstance(model, TunedModel)
    is_learnt = model.has_read(held_out.responses)
    for question in stored.about.questions:
        is_learnt |= model.has_read([replace(response, question=question) for response in held_out.responses])
    if not is_learnt.any():
        return []
    return [
        f"{stored.title} had learnt {np.count_nonzero(is_learnt):,} of the {len(held_out):,} held-out answers word "
        "for word, which flatters the score of a model that starts from it."
    ]


def _find(database: Database, group: Group, number: int) -> tuple[Group, StoredModel]:
    choices = list_starting_models(database, group)
    if number not in choices:
        titles = format_names((model.title for _, model in choices.values()))
        remedy = f"Choose from {titles}." if choices else "The project has none, so train without it."
        raise NotFoundError(
            f"Model number {number} is not a fine-tuned model of another group, or from a file. {remedy}"
        )
    return choices[number]
