"""What to read next, and deciding many responses at once."""

import time

import numpy as np
import pytest

from coding import SurveyCoderError
from coding.domain.decisions import Action, Decision
from coding.stats.selection import VARIETY_PICKS, teaching_order
from coding.store.database import Database
from coding.workflows.jobs import control
from coding.workflows.review import batch
from coding.workflows.review.queues import Order, Queue, remember_queue, remembered_queue
from coding.workflows.review.recording import DecisionRequest, record_decisions
from coding.workflows.suggestions.similarity import find_similar_coded
from coding.workflows.training import background
from coding.workflows.training.background import retrain_if_due
from coding.workflows.training.recipe import Recipe
from tests.surveys import command, exported, write_csv


@pytest.fixture
def survey(empty, tmp_path):
    rows = [["q1", "the economy"], ["q1", "war"], ["q1", " The  ECONOMY"], ["q2", "the economy"], ["q1", "the economy"]]
    empty.import_file(write_csv(tmp_path / "in.csv", [["q", "text"], *rows]), "text", question="q")
    empty.codebook.add({"Economy": "", "War": ""})
    return empty


def sources_and_codes(project):
    return [(row["source"], row["codes"]) for row in exported(project)]


def keys(entries):
    return [entry.response.key for entry in entries]


def test_identical_answers_are_decided_corrected_and_undone_together(survey):
    assert keys(survey.queue("file")) == [1, 2, 4]
    survey.decide(5, "War", "lee")
    survey.decide(1, "Economy", "kim", propagate=True)
    first = sources_and_codes(survey)
    assert first == [
        ("blind", ["Economy"]),
        (None, None),
        ("propagated", ["Economy"]),
        (None, None),
        ("blind", ["War"]),
    ]
    survey.decide(1, [], "kim", propagate=True)
    assert sources_and_codes(survey)[2] == ("propagated", [])
    survey.undo("kim")
    assert sources_and_codes(survey) == first
    survey.undo("kim")
    assert [source for source, _ in sources_and_codes(survey)] == [None] * 4 + ["blind"]


def test_a_copy_gives_way_to_a_person_and_trains_nothing(survey):
    survey.decide(1, "Economy", "kim", propagate=True)
    survey.decide(3, "War", "lee")
    assert sources_and_codes(survey)[2] == ("blind", ["War"])
    assert survey.train("quick", embeddings=False).about.trained_on == 2


def test_each_order(trained):
    undecided = {entry.response.key for entry in trained.responses() if not entry.standing.decided}
    orders = {order: trained.queue(order, 100) for order in ("teach", "least-sure", "most-sure", "random", "file")}
    assert all(set(keys(entries)) == undecided for entries in orders.values())
    sure = {order: [entry.suggestion.confidence for entry in entries] for order, entries in orders.items()}
    assert sure["least-sure"] == sorted(sure["file"]) == sure["most-sure"][::-1]
    assert keys(orders["file"]) == sorted(undecided) != keys(orders["random"])
    assert all(
        {"doctors", "hospitals"} & set(entry.response.text.split())
        for entry in trained.queue("one-code", 8, code="Health")
    )
    assert len(command("queue", trained.folder, "--limit", 3).stdout.splitlines()) == 3
    with pytest.raises(SurveyCoderError, match="Name it"):
        trained.queue("one-code")


def test_teaching_starts_with_variety_then_goes_where_many_are_in_doubt():
    kind = np.repeat([0, 1, 2, 3], [60, 20, 20, 1])
    vectors = np.eye(8)[kind] + np.random.default_rng(0).normal(0, 0.05, (101, 8))
    probabilities = np.array([[0.99], [0.5], [0.01], [0.5]])[kind]
    assert kind[teaching_order(vectors, probabilities, vectors[:0], np.zeros(1), 3)].tolist() in ([0, 1, 2], [0, 2, 1])
    assert kind[teaching_order(vectors, probabilities, np.eye(8)[[7] * VARIETY_PICKS], np.zeros(1), 1)].tolist() == [1]


def test_a_new_code_is_asked_of_the_likeliest_first(trained, encoder):
    trained.codebook.add({"Hospitals": ""})
    asked = trained.queue("new-code", 200, code="Hospitals")
    assert len(asked) > 110
    assert all("hospitals" in entry.response.text for entry in asked[:8])


def test_a_second_look_finds_slips_and_identical_answers_coded_differently_until_they_are_confirmed(
    toy, tmp_path, encoder
):
    slip = next(entry.response.key for entry in toy.responses("doctors") if entry.standing.decided)
    toy.decide(slip, [], "kim")
    rows = [["text", "codes"], ["zebra", "Jobs"], ["Zebra", "Jobs"], ["ZEBRA", "Taxes"]]
    toy.import_file(write_csv(tmp_path / "in.csv", rows), "text", codes="codes", wave="2")
    doubted = keys(toy.queue("second-look", 3))
    assert {slip, 163} <= set(doubted)
    toy.decide(slip, [], "kim")
    assert slip not in keys(toy.queue("second-look"))


def test_a_screenful_by_meaning_is_confirmed_and_undone_as_one(survey, encoder):
    database = Database(survey.folder)
    group = survey.group()
    shown = batch.find_batch(database, group, batch.BatchQuery(1, "money and finance", by_meaning=True))
    assert {(entry.response.key, identical) for entry, identical in shown[:2]} == {(1, 2), (4, 0)}
    assert keys(survey.search("armed conflict", 1)) == [2]
    batch.confirm_batch(database, group, dict.fromkeys([1, 4], (frozenset([1]), "")), "kim", propagate=True)
    assert [source for source, _ in sources_and_codes(survey)] == [
        "accepted",
        None,
        "propagated",
        "accepted",
        "propagated",
    ]
    [similar] = find_similar_coded(database, group, [survey.responses()[0].response])
    assert keys(similar) == [4]
    survey.undo("kim")
    assert sources_and_codes(survey) == [(None, None)] * 5


def test_themes_become_a_codebook_and_then_show_what_it_misses(empty, tmp_path, encoder):
    topics = {
        "rent": ["rent", "house prices", "mortgages", "landlords"],
        "bus": ["buses", "trains", "trams", "bus stops"],
    }
    texts = [f"{start} {thing}" for things in topics.values() for thing in things for start in ("the", "bad", "our")]
    empty.import_file(write_csv(tmp_path / "in.csv", [["text"], *zip([*texts, "the rent"])]), "text")
    result = empty.codebook.themes(2)
    assert [theme.size for theme in result.themes] == [13, 12]
    assert len(result.map) == 24
    assert "bad" not in result.themes[0].words[:4]
    assert result.themes[1].typical[0] in texts[12:]
    empty.codebook.adopt(result, {0: "Housing", 1: ""})
    assert empty.group().codebook.names == ("Housing",)
    assert empty.group().code("Housing").examples
    empty.decide(list(range(13, 25)), [], "kim")
    assert sum(theme.size for theme in empty.codebook.themes(misfits=True).themes) == 12


def test_the_quick_model_refreshes_when_there_is_something_to_learn_and_downloads_nothing(survey, offline, monkeypatch):
    def refreshed():
        database = Database(survey.folder)
        started = retrain_if_due(database, survey.group())
        while control.latest_job(database, survey.group()).state == "running":
            time.sleep(0.1)
        return started

    for name, value in offline.items():
        monkeypatch.setenv(name, value)
    assert refreshed()
    assert "not on this computer yet" in survey.models.all()[0].about.notes[0]
    assert not refreshed()
    survey.decide(2, "War", "kim")
    assert refreshed()
    assert [model.about.trained_on for model in survey.models.all()] == [1]


def test_a_skip_puts_identical_answers_off_too_and_a_queue_outlives_its_code(survey):
    database = Database(survey.folder)
    record_decisions(database, survey.group(), [DecisionRequest(Decision(1, Action.SKIP, coder="kim"))])
    assert keys(survey.queue("file")) == [2, 4, 1]
    remember_queue(database, survey.group(), "kim", Queue(Order.NEW_CODE, 2))
    survey.codebook.retire("War")
    assert remembered_queue(database, survey.group(), "kim") == Queue()


def test_a_refresh_leaves_a_model_that_was_chosen_meanwhile(trained):
    database = Database(trained.folder)
    background.start_training(database, trained.group(), Recipe((), effort="quick", in_background=True))
    while control.latest_job(database, trained.group()).state == "running":
        time.sleep(0.1)
    assert [model.id for model in trained.models.all()] == [1] == [trained.group().active_model]
