import re
import shlex
from xml.etree import ElementTree

import typer
from IPython.core.interactiveshell import InteractiveShell

import coding
from coding.benchmark.report import Report
from coding.benchmark.results import read_results
from coding.cli.main import _spelt_out, cli
from coding.domain import limits
from coding.models.kinds.registry import KINDS
from tests.surveys import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def doc(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands():
    for name, command in typer.main.get_command(cli).commands.items():
        for inner, own in getattr(command, "commands", {"": command}).items():
            yield f"{name} {inner}".strip(), own


def test_every_command_option_method_and_setting_is_documented(empty):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name, command in commands():
        assert f"`survey-coder {name}" in doc("command-line.md")
        for spellings in ([*option.opts, *option.secondary_opts] for option in command.params):
            assert not spellings[0].startswith("--") or any(spelling in manual for spelling in spellings), spellings
    assert all(f"`{name}`" in doc("command-line.md") for name in coding.__all__)
    parts = {f"project.{name}": part for name, part in vars(empty).items() if name[0] != "_" and name != "folder"}
    for name, part in (parts | {"Project": empty, "Accounts": coding.Accounts()}).items():
        rows = "".join(line for line in doc("command-line.md").splitlines() if line.startswith(f"| `{name}`"))
        assert not [method for method in vars(type(part)) if method[0] != "_" and f"`{method}`" not in rows]
    for name in {name for kind in KINDS.values() for name in kind.defaults.model_dump()}:
        assert f"`{name.removesuffix('_min')}`" in doc("models.md")


def test_the_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in blocks("sh", doc("command-line.md"))[0].splitlines():
        cli(shlex.split(line)[1:], standalone_mode=False)
    assert coding.Project.open_archive("town.scproject", "copy").respondents.excluded()


def test_the_commands_that_serve_or_take_hours_are_at_least_well_formed():
    lines = [
        line
        for page in PAGES
        for block in blocks("(?:sh|console)", page.read_text("utf-8"))
        for line in block.split("\n")
    ]
    found = [shlex.split(line.removeprefix("$ "))[1:] for line in lines if re.match(r"(\$ )?survey-coder", line)]
    assert len(found) > 20
    for arguments in map(_spelt_out, found):
        name, command = max(
            ((n, c) for n, c in commands() if arguments[: len(n.split())] == n.split()), key=lambda pair: len(pair[0])
        )
        command.make_context(name, arguments[len(name.split()) :])
    for script in re.findall(r"python -m (tests\.[\w.]+)", "\n".join(lines)):
        assert (ROOT / script.replace(".", "/")).with_suffix(".py").is_file()


def test_the_python_example_runs_as_a_notebook_cell_and_shows_a_chart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setattr(InteractiveShell, "init_sys_modules", lambda shell: None)  # it would take over __main__
    shell = InteractiveShell()
    ran = shell.run_cell(blocks("python", doc("command-line.md"))[0])
    ran.raise_error()
    drawn = ElementTree.fromstring(shell.display_formatter.format(ran.result)[0]["image/svg+xml"])
    assert {"rent", "Housing and costs"} <= set(drawn.itertext())


def test_the_docs_hold_the_stored_results_the_limits_and_the_version():
    report = Report(read_results(ROOT / "assets/benchmark/results.jsonl")).markdown()
    assert report in doc("benchmark.md")
    assert f"**{re.search(r'Mean of 10 . ([0-9.]+)', report)[1]}**" in PAGES[0].read_text(encoding="utf-8")
    for limit in (limits.RESPONSES, limits.CELLS, limits.CODES, limits.CHARACTERS):
        assert f"| {limit:,} |" in doc("files.md")
    assert f"\nversion: {coding.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


def test_links_and_paths_lead_somewhere():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text):
            linked = page.parent / (target or page.name)
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8"))
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (page.name, anchor)
        for path in re.findall(r"`(\w+/[\w/]+\.py)`", text):
            assert (ROOT / path).exists() or (ROOT / "coding" / path).exists(), (page.name, path)
