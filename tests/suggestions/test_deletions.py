"""The smallest deletion that changes a suggestion, and stepping to where models disagree."""

import json

import pytest

from coding.store.database import Database
from coding.workflows.suggestions.stepping import Among, step_to_response
from coding.workflows.suggestions.stored_models import open_model
from tests.surveys import command


@pytest.mark.parametrize(
    ("text", "deleted", "left"),
    [
        ("we need jobs now", ["jobs"], "we need now"),
        ("more jobs, and wages too", ["jobs", "wages"], "more , and too"),
    ],
)
def test_the_fewest_words_are_found(trained, text, deleted, left):
    deletion = trained.smallest_deletion(text)
    assert ([word.text for word in deletion.words], deletion.text, deletion.lost) == (deleted, left, ("Jobs",))
    assert trained.explain(deletion.text).suggested == deletion.suggested


@pytest.mark.parametrize("text", ["", "jobs", "we need more", "jobs " * 8])
def test_there_may_be_none(trained, text):
    assert trained.smallest_deletion(text) is None


def test_the_command_gives_it_too(trained):
    said = json.loads(command("explain", trained.folder, "our wages now", "--deletion", "--json").stdout)
    assert said["deletion"]["text"] == "our now"


def test_stepping_stops_exactly_where_two_models_disagree(trained):
    trained.train("linear", penalty=12, keep_active=True)
    group = trained.group()
    assert group.active_model == 1
    expected = [
        entry.response.key
        for entry in trained.responses()
        if len({frozenset(trained.explain(entry.response.text, model=number).suggested) for number in (1, 2)}) > 1
    ]
    assert 2 < len(expected) < 160
    predictors = [open_model(group, model) for model in trained.models.all()]

    def step(start, **options):
        return step_to_response(
            Database(trained.folder), group, predictors, Among.MODELS_DISAGREE, start, **options
        ).key

    assert [step(start) for start in [0, *expected]] == [*expected, None]
    assert step(expected[2], backward=True, hidden=[expected[1]]) == expected[0]
