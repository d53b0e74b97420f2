"""What differs on Windows and macOS, simulated, and the checks of `survey-coder doctor`."""

import os
import platform
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import huggingface_hub
import psutil
import pytest
import torch
from packaging.requirements import Requirement

from coding import Project, UnavailableError
from coding.models.text import downloads
from coding.models.text.hardware import device
from coding.store.database import Database
from coding.workflows.jobs import control
from coding.workflows.projects import installation, listing
from tests.surveys import command


@pytest.fixture
def on_a_mac(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    return device.__wrapped__


def test_a_mac_uses_mps_only_on_request_and_never_in_the_apps_threads(on_a_mac, monkeypatch):
    assert on_a_mac().type == "cpu"
    monkeypatch.setenv("SURVEY_CODER_DEVICE", "mps")
    assert on_a_mac().type == "mps"
    with ThreadPoolExecutor() as threads:
        assert threads.submit(on_a_mac).result().type == "cpu"


def test_a_device_that_the_computer_lacks_is_refused(on_a_mac, monkeypatch):
    monkeypatch.setenv("SURVEY_CODER_DEVICE", "cuda")
    with pytest.raises(UnavailableError, match="one of “cpu”, “mps”"):
        on_a_mac()


def test_a_denied_folder_is_unreachable_and_stays_remembered(toy, tmp_path, monkeypatch):
    denied = tmp_path / "denied"
    is_file = Path.is_file

    def refuse(path):
        if path.parent == denied:
            raise PermissionError(13, "Access is denied")
        return is_file(path)

    monkeypatch.setattr(Path, "is_file", refuse)
    listing.remember_project(denied)
    listing.remember_project(toy.folder)
    assert (listing.known_projects(), listing.unreachable_projects()) == ([toy.folder], [denied])


def test_on_windows_each_job_has_its_own_console_and_log(toy, monkeypatch):
    launches = []
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.setattr(psutil, "Popen", lambda command, **options: launches.append(options) or psutil.Process())
    for task_type in ("training", "second opinion"):
        control.start_job(Database(toy.folder), toy.group(), {"type": task_type})
    new_process_group, no_window = 0x200, 0x8000000
    assert [options["creationflags"] for options in launches] == [new_process_group | no_window] * 2
    assert len({options["stdout"].name for options in launches}) == 2


@pytest.mark.skipif(os.name == "nt", reason="reads POSIX permissions")
def test_models_and_opened_archives_are_as_readable_as_any_other_folder(trained, tmp_path):
    command("archive", "write", trained.folder, tmp_path / "a.scproject")
    command("archive", "open", tmp_path / "copy", tmp_path / "a.scproject")
    (plain := tmp_path / "plain").mkdir()
    folders = [tmp_path / "copy", *(tmp_path / "copy/models").iterdir(), *(trained.folder / "models").iterdir()]
    assert {folder.stat().st_mode for folder in folders} == {plain.stat().st_mode}


def test_a_download_reports_from_the_callers_thread(monkeypatch):
    name, revision = next(iter(downloads.PINNED_REVISIONS.items()))
    reported = threading.Event()
    reports = []

    def download_as_xet_does(name, file, revision, tqdm_class):
        counter = threading.Thread(target=tqdm_class(total=100).update, args=[50])
        counter.start()
        counter.join()
        assert reported.wait(30)

    def progress(done, message):
        reports.append(threading.current_thread())
        if done == 0.5:
            reported.set()

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download_as_xet_does)
    downloads._download_file(name, revision, "model.safetensors", 100, "Downloading", progress)
    assert set(reports) == {threading.current_thread()}


def test_a_model_records_the_revision_of_its_encoder(toy, encoder):
    assert Project(toy.folder).train("quick").about.encoder_revision == downloads.find_local_weights(encoder).name


def test_no_version_of_transformers_that_locks_weights_on_windows_is_allowed():
    requirements = map(Requirement, metadata.requires("survey-coder"))
    assert "5.16.0" not in next(each for each in requirements if each.name == "transformers").specifier


def test_the_doctor_passes_a_sound_installation():
    lines = command("doctor").stdout.splitlines()
    assert "ok     PyTorch computes" in lines
    assert [line for line in lines if line.startswith("FAULT")] == []


def test_the_doctor_names_the_runtime_that_torch_lacks_on_windows(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise OSError('[WinError 126] Error loading c10.dll')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    finding = next(installation.check_libraries())
    assert (finding.verdict, "Visual C++" in finding.text) == ("FAULT", True)


@pytest.mark.parametrize(("home", "verdict"), [("file/projects", "FAULT"), ("OneDrive - Faculty/projects", "note")])
def test_the_doctor_names_a_projects_folder_that_is_unusable_or_synced(tmp_path, monkeypatch, home, verdict):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SURVEY_CODER_HOME", str(tmp_path / home))
    monkeypatch.setattr(installation, "check_libraries", list)
    about_folder = [each for each in installation.check_everything() if "SURVEY_CODER_HOME" in each.text]
    assert [each.verdict for each in about_folder] == [verdict]
