"""Describe the public interface as plain data: every command, option, page, API argument and returned field.

At a release, store the description with `python -m tests.release.interface > tests/stored/interface-VERSION.json`.
Classes are named by the path that leads to them, such as `Project.train.about`, because their own names are private.
"""

import inspect
import json
import tempfile
import typing
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import typer

import coding
from coding.cli.main import cli

PAGES = Path(__file__).parents[2] / "pages"


def commands():
    """Return every command by its full name, such as `audit draw`."""
    found = {}
    for name, command in typer.main.get_command(cli).commands.items():
        for inner_name, inner in getattr(command, "commands", {"": command}).items():
            found[f"{name} {inner_name}".strip()] = inner
    return found


def describe_command(command):
    """List a command's positional arguments in order, its options in every spelling, and which are required."""
    options = [parameter for parameter in command.params if parameter.opts[0].startswith("-")]
    return {
        "arguments": [parameter.name for parameter in command.params if parameter not in options],
        "options": [spelling for option in options for spelling in (*option.opts, *option.secondary_opts)],
        "required": [parameter.name for parameter in command.params if parameter.required],
    }


def describe_arguments(function):
    """List a function's arguments: those that can be given by position in order, and those that have no default."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    return {
        "positional": [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD],
        "named": [each.name for each in parameters],
        "required": [each.name for each in parameters if each.default is each.empty],
    }


def _is_ours(thing):
    return getattr(thing, "__module__", "").startswith("coding.")


def _classes_in(annotation):
    if typing.get_origin(annotation) is None:
        return [annotation] if inspect.isclass(annotation) and _is_ours(annotation) else []
    return [found for argument in typing.get_args(annotation) for found in _classes_in(argument)]


def _returned_classes(function):
    annotation = inspect.signature(function).return_annotation
    if isinstance(annotation, str):  # a class that is imported only for type checking
        annotation = function.__globals__.get(annotation)
    return _classes_in(annotation)


def members(owner):
    """Return the public members of a class, or of `coding`, each with any function and the classes it gives."""
    if owner is coding:
        exported = {name: getattr(coding, name) for name in coding.__all__}
        return {
            name: (None if each.__name__.endswith("Error") else each, [each])
            if inspect.isclass(each)
            else (each, _returned_classes(each))
            for name, each in exported.items()
        }
    found = {}
    for base in filter(_is_ours, reversed(owner.__mro__)):
        for name, member in vars(base).items():
            if name.startswith("_"):
                continue
            if isinstance(member, property | cached_property):
                found[name] = (None, _returned_classes(getattr(member, "fget", None) or member.func))
            elif inspect.isroutine(member):
                found[name] = (getattr(owner, name), _returned_classes(getattr(owner, name)))
            elif isinstance(member, owner):  # a value of an enumeration
                found[name] = (None, [])
        for name, annotation in inspect.get_annotations(base, eval_str=True).items():
            found[name] = (None, _classes_in(annotation))
    if owner is coding.Project:  # its parts are set in __init__
        with tempfile.TemporaryDirectory() as folder:
            parts = vars(owner(folder, create=True))
        found |= {name: (None, _classes_in(type(part))) for name, part in parts.items()}
    return {name: member for name, member in found.items() if not name.startswith("_") and name != "model_post_init"}


def classes_at(path):
    """Return the classes that a path such as `coding.Project.train.about` leads to today."""
    owners = [coding]
    for step in path.split(".")[1:]:
        owners = [given for owner in owners for given in members(owner).get(step, (None, []))[1]]
    return owners


def describe_api():
    """Return the members of everything that `coding.__all__` leads to, by the shortest path to it."""
    described = defaultdict(dict)
    waiting = [("coding", coding)]
    seen = set()
    for path, owner in waiting:
        for name, (function, given) in members(owner).items():
            described[path][name] = function and describe_arguments(function)
            waiting += [(f"{path}.{name}", each) for each in dict.fromkeys(given) if each not in seen]
            seen.update(given)
    return described


if __name__ == "__main__":
    interface = {
        "commands": {name: describe_command(command) for name, command in commands().items()},
        "pages": sorted(page.stem for page in PAGES.glob("*.py")),
        "api": describe_api(),
    }
    print(json.dumps(interface, indent=1))
