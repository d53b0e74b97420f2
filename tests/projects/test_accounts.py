import pytest

from coding import Accounts, Search, SurveyCoderError, fetch_weights
from coding.models.text.downloads import download_if_missing, find_local_weights
from coding.workflows.projects import accounts, listing
from coding.workflows.projects.accounts import LoginLimiter, TooManyAttemptsError, account_of, log_out
from tests.surveys import command

PASSWORD = "correct horse é"


def test_only_a_hash_is_stored_and_a_login_ends_with_its_account(tmp_path):
    command("account", "add", "Kim", "--lead", typed=PASSWORD + "\n")
    limiter = LoginLimiter()
    first, second, third = (limiter.log_in(" kim", PASSWORD, "a") for _ in range(3))
    stored = (tmp_path / "home" / "accounts.sqlite").read_bytes()
    assert b"$argon2id$" in stored
    assert b"horse" not in stored
    assert first.encode() not in stored
    log_out(first)
    assert account_of(first) is None
    assert account_of(second) == ("Kim", True)
    assert account_of("") is None
    Accounts().add("KIM", "another password", lead=False)
    assert Accounts().all() == [("Kim", False)]
    assert account_of(third) is None
    token = limiter.log_in("kim", "another password", "a")
    Accounts().remove("kim")
    assert account_of(token) is None
    with pytest.raises(SurveyCoderError, match="10 characters"):
        Accounts().add("lee", "short")


def test_failed_attempts_wait_ever_longer(monkeypatch):
    Accounts().add("kim", PASSWORD)
    limiter = LoginLimiter()
    clock = [0.0]
    monkeypatch.setattr(accounts.time, "monotonic", lambda: clock[0])
    for wait in (0, 0, 2, 4):
        with pytest.raises(SurveyCoderError, match="do not match"):
            limiter.log_in("kim", "a guess", f"address {wait}")
        if wait:
            with pytest.raises(TooManyAttemptsError, match=f"in {wait} seconds"):
                limiter.log_in("kim", PASSWORD, "elsewhere")
        clock[0] += wait
    assert account_of(limiter.log_in("kim", PASSWORD, "elsewhere"))


def test_the_app_goes_beyond_this_computer_only_with_accounts(toy):
    assert "account add" in command("app", "--host", "0.0.0.0", check=False).stderr
    Accounts().add("kim", PASSWORD)
    assert "opens only the projects in" in command("app", toy.folder, check=False).stderr


def test_on_a_server_nobody_names_a_path_or_a_host(toy, tmp_path, monkeypatch):
    listing.remember_project(toy.folder)
    (tmp_path / "home" / "link").symlink_to(toy.folder)
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("some words")
    assert listing.known_projects()
    assert find_local_weights(str(tmp_path))
    monkeypatch.setenv("SURVEY_CODER_SERVER", "1")
    assert not listing.known_projects()
    assert not find_local_weights(str(tmp_path))
    for refused in (
        lambda: download_if_missing(str(tmp_path)),
        lambda: Search(scheduler="tcp://127.0.0.1:9"),
        lambda: toy.train("vectors", vectors="corpus", corpus=str(corpus)),
    ):
        with pytest.raises(SurveyCoderError, match="server"):
            refused()


def test_carried_weights_serve_a_computer_without_a_network(toy, tmp_path, encoder, offline):
    toy.train(effort="quick")
    refused = command("explain", toy.folder, "a new text", check=False, **offline)
    assert "fetch-weights" in refused.stderr
    assert "Traceback" not in refused.stderr
    fetch_weights([encoder], to=tmp_path / "home")
    assert "Jobs" in command("explain", toy.folder, "a new text on wages", **offline).stdout


def test_the_only_lead_keeps_her_role_with_a_new_password():
    Accounts().add("Kim", PASSWORD, lead=True)
    assert "is a lead" in command("account", "add", "kim", typed="another password\n").stdout
    with pytest.raises(SurveyCoderError, match="only lead"):
        accounts.require_another_lead(Accounts(), "KIM")
    Accounts().add("Lee", PASSWORD, lead=True)
    Accounts().add("kim", PASSWORD)
    assert Accounts().all() == [("Kim", False), ("Lee", True)]
