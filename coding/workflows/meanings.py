"""Responses as vectors, for whatever compares them by meaning. Nothing here downloads."""

from coding.domain.groups import Group
from coding.models.language import encoder_for
from coding.models.settings import QuickSettings
from coding.models.weights import on_this_computer
from coding.store import responses
from coding.store.database import Database
from coding.store.responses import WITH_TEXT
from coding.workflows.catalogue import stored_models


def quick_settings(database: Database, group: Group) -> QuickSettings:
    """With the encoder of the group's quick model, or else the one for its language; without, if that is not here."""
    used = [model.about.settings["encoder"] for model in stored_models(database, group) if model.replaceable]
    if not (encoder := next(iter(used), "")):
        with database.read() as db:
            encoder = encoder_for([r.text for r in responses.sample_of_answers(db, group.id, WITH_TEXT, 2000)])
    return QuickSettings(encoder=encoder, embeddings=on_this_computer(encoder) is not None)
