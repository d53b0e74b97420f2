"""Write docs/api-reference.md from the docstrings: `python -m tests.release.api_reference`.

`tests.release.interface` says what is public. Griffe reads the docstrings, those of fields included, from the source.
"""

import inspect
import re
from enum import Enum
from functools import cache
from pathlib import Path

import griffe

import coding
from tests.release.interface import members

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "api-reference.md"
LINE_LENGTH = 100

INTRODUCTION = """\
# API reference

<!-- Written by `python -m tests.release.api_reference`. Change the docstrings, not this page. -->

This page lists the public Python API. [Python](python.md) shows how to use it. The calls, their arguments and the
fields of what they return keep working in later releases. Import only from `coding` itself: the modules below it may
change, and so may the names of the returned classes.

In the signatures, `File` is a path, as text or as a `Path`. `Names` is one name or a list of names. `Progress` is a
function that takes the share done and a message.
"""


@cache
def _package():
    return griffe.load("coding", search_paths=[ROOT], docstring_parser="google", allow_inspection=False)


def source_of(thing):
    """Return griffe's reading of a class or a function."""
    return _package()[f"{thing.__module__}.{thing.__qualname__}".removeprefix("coding.")]


def _our_bases(owner):
    return [base for base in owner.__mro__ if base.__module__.startswith("coding.")]


def _member_source(owner, name):
    return next((source_of(base).members[name] for base in _our_bases(owner) if name in source_of(base).members), None)


def _sections(source, kind):
    parsed = source.docstring.parse(warnings=False) if source.docstring else []
    return [section.value for section in parsed if section.kind.value == kind]


def _entries(source, kind):
    """Return the entries of a docstring's `Args:`, `Attributes:` or `Raises:`."""
    return [entry for section in _sections(source, kind) for entry in section]


def _one_line(text):
    return " ".join(text.split())


def _text(source):
    return "\n\n".join(_sections(source, "text"))


def exported():
    """Return everything in `coding.__all__`, by name."""
    return {name: getattr(coding, name) for name in coding.__all__}


def _is_error(thing):
    return inspect.isclass(thing) and issubclass(thing, Exception)


@cache
def public_classes():
    """Return the classes that users call, by the name that they type: `Project`, `project.codebook` and so on."""
    classes = {"Project": coding.Project}
    for name, (function, given) in members(coding.Project).items():
        if function is None and given:
            classes[f"project.{name}"] = given[0]
    for name, thing in exported().items():
        if inspect.isclass(thing) and not _is_error(thing):
            classes[name] = thing
    return classes


def exported_functions():
    """Return the functions in `coding.__all__`, by name."""
    return {name: thing for name, thing in exported().items() if inspect.isfunction(thing)}


def methods(owner):
    """Return a class's public methods, by name."""
    return {name: function for name, (function, _) in members(owner).items() if function}


def public_calls():
    """Return every public function, constructor and method, by its heading in the reference."""
    calls = exported_functions()
    for title, owner in public_classes().items():
        if title in coding.__all__:
            calls[title] = owner
        calls |= {f"{title}.{name}": method for name, method in methods(owner).items()}
    return calls


def returned_classes():
    """Return the classes that the public calls lead to, sorted by name."""
    reached = list(public_classes().values())
    for name in exported_functions():
        reached += members(coding)[name][1]
    for owner in reached:
        for _, given in members(owner).values():
            reached += [each for each in dict.fromkeys(given) if each not in reached]
    returned = [owner for owner in reached if owner not in public_classes().values()]
    return sorted(returned, key=lambda owner: (owner.__name__, owner.__module__))


def field_description(owner, name):
    """Return a field's own docstring, or else its entry in the docstring of its class."""
    source = _member_source(owner, name)
    if source and source.docstring:
        return _one_line(_text(source))
    for base in _our_bases(owner):
        for entry in _entries(source_of(base), "attributes") + _entries(source_of(base), "parameters"):
            if entry.name == name:
                return _one_line(entry.description)
    return ""


def argument_descriptions(call):
    """Return the description of each argument. A record's arguments may be described as its fields."""
    source = source_of(call)
    entries = _entries(source, "parameters")
    descriptions = {}
    if inspect.isclass(call):
        descriptions = {name: field_description(call, name) for name in _field_names(call)}
        if "__init__" in source.members:
            entries += _entries(source.members["__init__"], "parameters")
    descriptions |= {entry.name.lstrip("*"): _one_line(entry.description) for entry in entries}
    return {name: descriptions.get(name, "") for name in inspect.signature(call).parameters if name != "self"}


def _field_names(owner):
    names = [name for name, (function, _) in members(owner).items() if function is None]
    documented = [entry.name for base in _our_bases(owner) for entry in _entries(source_of(base), "attributes")]
    return [name for name in dict.fromkeys(names + documented) if name != "model_config"]


def _parameters(function):
    """Return the parameters of a function as they are written in the source."""
    written = []
    for parameter in function.parameters:
        if parameter.name in ("self", "cls"):
            continue
        if parameter.kind is griffe.ParameterKind.keyword_only and not any(each[0] == "*" for each in written):
            written.append("*")
        stars = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}
        text = stars.get(parameter.kind, "") + parameter.name
        if parameter.annotation is not None:
            text += f": {parameter.annotation}"
        if parameter.default is not None and parameter.kind not in stars:
            text += f" = {parameter.default}"
        written.append(text)
    return written


def _signature(name, source):
    parameters = _parameters(source)
    result = f" -> {source.returns}" if source.is_function else ""
    signature = f"{name}({', '.join(parameters)}){result}"
    if len(signature) > LINE_LENGTH:
        signature = "\n".join([f"{name}(", *(f"    {parameter}," for parameter in parameters), f"){result}"])
    return f"```python\n{signature}\n```"


def _bullets(title, descriptions):
    lines = [f"- {term}: {description}" if description else f"- {term}" for term, description in descriptions]
    return [*([f"**{title}**"] if title else []), "\n".join(lines)] if lines else []


def _describe_call(name, call):
    source = source_of(call)
    paragraphs = [_signature(name, source), _text(source)]
    arguments = argument_descriptions(call)
    paragraphs += _bullets("Arguments", [(f"`{argument}`", text) for argument, text in arguments.items()])
    # Griffe takes the words before a colon in `Returns:` for a name, so that section is read as it stands.
    returns = re.search(r"(?m)^Returns:\n((?: +.*\n?)+)", source.docstring.value if source.docstring else "")
    if returns:
        paragraphs.append(f"**Returns:** {_one_line(returns[1])}")
    errors = [(f"`{entry.annotation}`", _one_line(entry.description)) for entry in _entries(source, "raises")]
    return paragraphs + _bullets("Raises", errors)


def _describe_field(owner, name):
    source = _member_source(owner, name)
    if issubclass(owner, Enum) and name in owner.__members__:
        term = f"`{owner[name].value}`"
    else:
        term = f"`{name}` (`{source.annotation}`)" if source and source.annotation else f"`{name}`"
    return term, field_description(owner, name)


def _describe_public_class(title, owner):
    if title in coding.__all__:
        paragraphs = [f"## `{title}`", *_describe_call(title, owner)]
        arguments = argument_descriptions(owner)
    else:
        paragraphs = [f"## `{title}`", _text(source_of(owner))]
        arguments = {}
    fields = [name for name in _field_names(owner) if name not in arguments or owner is coding.Project]
    paragraphs += _bullets("Fields", [_describe_field(owner, name) for name in fields])
    for name, method in methods(owner).items():
        paragraphs += [f"### `{title}.{name}`", *_describe_call(name, method)]
    return paragraphs


def _describe_returned_class(owner):
    stored_first = sorted(_field_names(owner), key=lambda name: "property" in _member_source(owner, name).labels)
    items = [_describe_field(owner, name) for name in stored_first]
    for name, method in methods(owner).items():
        source = source_of(method)
        items.append((f"`{name}({', '.join(_parameters(source))}) -> {source.returns}`", _one_line(_text(source))))
    return [f"### `{owner.__name__}`", _text(source_of(owner)), *_bullets("", items)]


def render():
    """Return the whole page as Markdown."""
    titles = [*public_classes(), *exported_functions()]
    links = [f"[`{title}`](#{title.lower().replace('.', '')})" for title in titles]
    paragraphs = [INTRODUCTION.strip(), " · ".join([*links, "[Errors](#errors)", "[Results](#what-calls-return)"])]
    for title, owner in public_classes().items():
        paragraphs += _describe_public_class(title, owner)
    for name, function in exported_functions().items():
        paragraphs += [f"## `{name}`", *_describe_call(name, function)]
    paragraphs.append("## Errors")
    errors = [thing for thing in exported().values() if _is_error(thing)]
    for error in sorted(errors, key=lambda error: len(error.__mro__)):
        source = source_of(error)
        fields = [(f"`{entry.name}`", _one_line(entry.description)) for entry in _entries(source, "attributes")]
        paragraphs += [f"### `{error.__name__}`", _text(source), *_bullets("", fields)]
    paragraphs.append("## What calls return")
    for owner in returned_classes():
        paragraphs += _describe_returned_class(owner)
    return "\n\n".join(filter(None, paragraphs)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
