"""The manual names everything that users can reach, and its examples, figures, links and paths are true."""

import re
import shlex
from xml.etree import ElementTree

import pytest
from IPython.core.interactiveshell import InteractiveShell

import coding
from coding.benchmark.report import Report
from coding.benchmark.results import read_results
from coding.cli.main import cli, expand_shorthands
from coding.domain import limits
from coding.models.kinds.registry import KINDS
from tests.release import api_reference
from tests.release.interface import commands
from tests.surveys import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = commands()
PUBLIC_CALLS = api_reference.public_calls()


def read(path):
    return path.read_text(encoding="utf-8")


def doc(name):
    return read(ROOT / "docs" / name)


def code_blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def matches_by_page(pattern):
    """Return a test case for each distinct match on each page."""
    return [
        pytest.param(page, match, id=f"{page.name}: {match}")
        for page in PAGES
        for match in dict.fromkeys(re.findall(pattern, read(page)))
    ]


def long_options():
    return [
        pytest.param([*option.opts, *option.secondary_opts], id=f"{name} {option.opts[0]}")
        for name, command in COMMANDS.items()
        for option in command.params
        if option.opts[0].startswith("--")
    ]


def example_commands():
    """Return every line of a shell example that runs `survey-coder`."""
    lines = []
    for page in PAGES:
        for block in code_blocks("(?:sh|console)", read(page)):
            lines += [line.removeprefix("$ ") for line in block.splitlines()]
    return [line for line in lines if line.startswith("survey-coder")]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", read(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.fixture(scope="module")
def manual():
    return "".join(map(read, PAGES))


@pytest.fixture(scope="module")
def benchmark_tables():
    return Report(read_results(ROOT / "assets/benchmark/results.jsonl")).markdown()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_documented(name):
    assert f"`survey-coder {name}" in doc("command-line.md")


@pytest.mark.parametrize("spellings", long_options())
def test_an_option_is_documented(spellings, manual):
    assert any(spelling in manual for spelling in spellings)


@pytest.mark.parametrize("name", sorted({name for kind in KINDS.values() for name in kind.defaults.model_dump()}))
def test_a_setting_is_documented(name):
    assert f"`{name.removesuffix('_min')}`" in doc("models.md")


@pytest.mark.parametrize("name", sorted({*coding.__all__, *PUBLIC_CALLS}))
def test_a_public_name_is_in_the_api_reference(name):
    assert f"# `{name}`\n" in doc("api-reference.md")


@pytest.mark.parametrize("name", PUBLIC_CALLS)
def test_every_argument_of_a_public_call_is_documented(name):
    descriptions = api_reference.argument_descriptions(PUBLIC_CALLS[name])
    assert [argument for argument, description in descriptions.items() if not description] == []


def test_the_api_reference_is_up_to_date():
    assert doc("api-reference.md") == api_reference.render(), "Run: python -m tests.release.api_reference"


def test_the_first_example_of_commands_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in code_blocks("sh", doc("command-line.md"))[0].splitlines():
        cli(shlex.split(line)[1:], standalone_mode=False)
    assert coding.Project.open_archive("town.scproject", "copy").respondents.excluded()


def test_the_example_commands_are_found():
    assert len(example_commands()) > 20


@pytest.mark.parametrize("line", example_commands())
def test_an_example_command_is_well_formed(line):
    arguments = expand_shorthands(shlex.split(line)[1:])
    name = max((name for name in COMMANDS if arguments[: len(name.split())] == name.split()), key=len)
    COMMANDS[name].make_context(name, arguments[len(name.split()) :])


@pytest.mark.parametrize(("page", "module"), matches_by_page(r"python -m (tests\.[\w.]+)"))
def test_a_script_exists(page, module):
    assert (ROOT / module.replace(".", "/")).with_suffix(".py").is_file()


def test_the_python_examples_run_as_notebook_cells_and_the_first_shows_a_chart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setattr(InteractiveShell, "init_sys_modules", lambda shell: None)  # it would take over __main__
    shell = InteractiveShell()
    cells = [shell.run_cell(block) for block in code_blocks("python", doc("python.md"))]
    for cell in cells:
        cell.raise_error()
    chart = ElementTree.fromstring(shell.display_formatter.format(cells[0].result)[0]["image/svg+xml"])
    assert {"rent", "Housing and costs"} <= set(chart.itertext())


def test_the_benchmark_page_holds_the_stored_results(benchmark_tables):
    assert benchmark_tables in doc("benchmark.md")


def test_the_headline_score_is_the_stored_one(benchmark_tables):
    score = re.search(r"Mean of 10 . ([0-9.]+)", benchmark_tables)[1]
    assert f"**{score}**" in read(README)
    assert f"It scores {score} " in doc("benchmark.md")


@pytest.mark.parametrize("name", ["RESPONSES", "CELLS", "CODES", "CHARACTERS"])
def test_a_limit_is_documented(name):
    assert f"| {getattr(limits, name):,} |" in doc("files.md")


def test_the_citation_has_the_version():
    assert f"\nversion: {coding.__version__}\n" in read(ROOT / "CITATION.cff")


@pytest.mark.parametrize(("page", "link"), matches_by_page(r"\]\((?!http)([^)]*)"))
def test_a_link_leads_somewhere(page, link):
    target, _, anchor = link.partition("#")
    linked = page.parent / (target or page.name)
    assert linked.exists()
    if anchor:
        assert anchor in anchors(linked)


@pytest.mark.parametrize(("page", "path"), matches_by_page(r"`(\w+/[\w/]+\.(?:py|js|sql))`"))
def test_a_source_file_exists(page, path):
    assert (ROOT / path).exists() or (ROOT / "coding" / path).exists()
