"""What a model has learnt about one code."""

from dataclasses import replace

from coding.models.kinds.registry import KINDS
from coding.store.database import Database
from coding.workflows.suggestions.code_profile import profile_code
from coding.workflows.suggestions.stored_models import open_model


def profile_health(project):
    group = project.group()
    return profile_code(Database(project.folder), group, open_model(group, project.models.all()[0]), "Health")


def test_a_codes_strongest_words(trained):
    profile = profile_health(trained)
    assert {strength.word for strength in profile.words[:2]} == {"doctors", "hospitals"}


def test_a_profile_explains_only_as_many_responses_as_the_kind_can_afford(trained, monkeypatch):
    assert profile_health(trained).responses_read > 10
    monkeypatch.setitem(KINDS, "linear", replace(KINDS["linear"], profile_sample=5))
    assert profile_health(trained).responses_read <= 10
