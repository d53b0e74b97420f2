"""No released command, option, page, API argument or returned field may vanish."""

import json

import pytest

from tests.release.interface import PAGES, classes_at, commands, describe_arguments, describe_command, members
from tests.stored.make import HERE

RELEASES = [json.loads(path.read_bytes()) for path in sorted(HERE.glob("interface-*.json"))]


def released(part):
    return [pytest.param(name, then, id=name) for release in RELEASES for name, then in release[part].items()]


def test_every_release_is_described():
    assert len(RELEASES) >= 1


@pytest.mark.parametrize(("name", "then"), released("commands"))
def test_a_released_command_takes_what_it_took(name, then):
    now = describe_command(commands()[name])
    assert now["arguments"][: len(then["arguments"])] == then["arguments"]
    assert set(now["options"]) >= set(then["options"])
    assert set(now["required"]) <= set(then["required"])


@pytest.mark.parametrize(("path", "then"), released("api"))
def test_a_released_class_has_its_fields_and_takes_its_arguments(path, then):
    today = {name: function for owner in classes_at(path) for name, (function, _) in members(owner).items()}
    assert set(today) >= set(then)
    for name, arguments in then.items():
        if arguments:
            now = describe_arguments(today[name])
            assert now["positional"][: len(arguments["positional"])] == arguments["positional"], name
            assert set(now["named"]) >= set(arguments["named"]), name
            assert set(now["required"]) <= set(arguments["required"]), name


@pytest.mark.parametrize("page", sorted({page for release in RELEASES for page in release["pages"]}))
def test_a_released_page_keeps_its_address(page):
    assert (PAGES / f"{page}.py").is_file()
    assert f'"{page}": ' in (PAGES.parent / "app.py").read_text(encoding="utf-8")
