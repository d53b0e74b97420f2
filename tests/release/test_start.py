"""`start.py`, with pip stood in for. CI runs the real thing."""

import ast
import importlib.util
import shutil
import sys
import tomllib
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.surveys import ROOT


@pytest.fixture
def start(tmp_path, monkeypatch):
    for name in ("start.py", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    spec = importlib.util.spec_from_file_location("start", tmp_path / "start.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.environments = 0
    module.installs = 0
    module.online = True

    def create(folder, **options):
        module.environments += 1
        shutil.rmtree(folder, ignore_errors=True)
        module.PYTHON.parent.mkdir(parents=True)
        module.PYTHON.touch()

    def run_pip(*arguments, quiet=False):
        module.installs += "-r" in arguments
        return module.PYTHON.exists() and (module.online or arguments[0] != "install")

    monkeypatch.setattr(module.venv, "create", create)
    module.run_pip = run_pip
    module.libraries_load = lambda: True
    return module


def test_an_interrupted_install_is_picked_up_and_a_finished_one_skipped(start):
    start.online = False
    with pytest.raises(SystemExit, match="run the same command again"):
        start.set_up()
    start.online = True
    start.set_up()
    start.set_up()
    assert (start.environments, start.installs) == (1, 2)
    start.REQUIREMENTS.write_text(start.REQUIREMENTS.read_text() + "another==1\n")
    start.set_up()
    assert (start.environments, start.installs) == (1, 3)


def test_a_package_left_half_unpacked_is_not_trusted(start):
    start.set_up()
    start.STAMP.unlink()
    (start.VENV / "lib/site-packages/torch-2.dist-info").mkdir(parents=True)
    start.set_up()
    assert start.environments == 2


def test_it_needs_only_the_standard_library_and_parses_on_an_old_python():
    tree = ast.parse((ROOT / "start.py").read_text(encoding="utf-8"), feature_version=(3, 7))
    names = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    assert set(names) <= sys.stdlib_module_names


def requirements_for(lines, python):
    requirements = map(Requirement, lines)
    return [line for line in requirements if not line.marker or line.marker.evaluate({"python_version": python})]


@pytest.mark.parametrize("python", ["3.11", "3.14", "3.15"])
def test_every_dependency_is_pinned_once_and_within_its_range(python):
    lines = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line and line[0] != "#"]
    pins = [(canonicalize_name(pin.name), next(iter(pin.specifier)).version) for pin in requirements_for(lines, python)]
    assert len(dict(pins)) == len(pins)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for requirement in requirements_for(project["dependencies"] + project["optional-dependencies"]["dev"], python):
        assert dict(pins)[canonicalize_name(requirement.name)] in requirement.specifier


@pytest.mark.parametrize("python", ["3.11", "3.15"])
def test_each_python_is_offered_one_small_build_of_torch(start, python):
    calls = []
    start.run_pip = lambda *arguments, quiet=False: calls.append(arguments)
    start.install_cpu_torch()
    (torch,) = requirements_for([word for word in calls[-1] if word.startswith("torch")], python)
    assert str(torch.specifier).endswith("+cpu")


@pytest.mark.parametrize(
    ("machine", "macos", "newest", "message"),
    [
        ("x86_64", "15.1", (4, 0), "Intel Macs"),
        ("arm64", "13.6", (4, 0), "macOS 14"),
        ("arm64", "26.0", (3, 10), "use Python 3.10"),
        ("arm64", "26.0", (4, 0), "internet connection"),
    ],
)
def test_a_failed_install_names_a_computer_that_the_libraries_have_no_build_for(start, machine, macos, newest, message):
    start.platform = SimpleNamespace(system=lambda: "Darwin", machine=lambda: machine, mac_ver=lambda: (macos,))
    start.online = False
    start.NEWEST_PYTHON = newest
    with pytest.raises(SystemExit, match=message):
        start.set_up()


def test_a_library_that_cannot_be_loaded_leaves_the_set_up_unfinished(start):
    start.libraries_load = lambda: False
    with pytest.raises(SystemExit, match="cannot be loaded"):
        start.set_up()
    assert not start.STAMP.exists()


@pytest.mark.parametrize(
    "root", [r"C:\code", r"C:\Users\a.researcher\Downloads\survey-coder-main (1)\survey-coder-main"]
)
def test_on_windows_the_longest_path_of_torch_fits(start, monkeypatch, root):
    monkeypatch.setattr(start.Path, "home", lambda: PureWindowsPath(r"C:\Users\a.researcher.of.the.faculty"))
    environment = start.choose_environment_folder(PureWindowsPath(root), "Windows")
    assert len(str(environment / "Lib" / "site-packages" / ("x" * 167))) < 260
    assert start.choose_environment_folder(PureWindowsPath(root), "Darwin") == PureWindowsPath(root, ".venv")
