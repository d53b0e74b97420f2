"""REFI-QDA, the format in which NVivo, MAXQDA and ATLAS.ti exchange codebooks (`.qdc`) and projects (`.qdpx`).

The schema fixes the order of elements, and forbids empty containers. A position counts Unicode code points from 0, and
a selection ends before its `endPosition`.
"""

import io
import re
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from coding.domain import limits
from coding.domain.errors import InvalidInputError
from coding.formats.markup import xml_safe

CODEBOOK_SUFFIX = ".qdc"
PROJECT_SUFFIX = ".qdpx"
_ORIGIN = "Survey Coder"
_MAX_DEPTH = 50
_MAX_SELECTION_NAME = 60  # characters
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,8})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,11})(\.[0-9]{1,15})?")


def _new_guid() -> str:
    return str(uuid.uuid4())


@dataclass(eq=False)
class Note:
    """A memo."""

    name: str
    text: str
    author: str = ""
    guid: str = field(default_factory=_new_guid)


@dataclass(eq=False)
class QdaCode:
    """A code, or a heading that cannot be given, with the codes under it."""

    name: str
    description: str = ""
    is_codable: bool = True
    children: list["QdaCode"] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    guid: str = field(default_factory=_new_guid)


@dataclass
class Selection:
    """A passage of a source, with its codes."""

    start: int
    end: int
    codes: Sequence[QdaCode]
    author: str = ""
    description: str = ""


@dataclass(eq=False)
class TextSource:
    """One document."""

    name: str
    text: str
    description: str = ""
    selections: list[Selection] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    guid: str = field(default_factory=_new_guid)


@dataclass
class Case:
    """One person, with their variables and their documents."""

    name: str
    values: dict[str, str]
    sources: list[TextSource] = field(default_factory=list)


def read_codes(name: str, content: bytes) -> list[QdaCode]:
    """Return the top codes of a codebook, or of a project's codebook, whichever program wrote it."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                member = next(each for each in archive.infolist() if each.filename.lower().endswith((".qde", ".qdc")))
                limits.check_bytes(name, member.file_size, unpacked=True)
                with archive.open(member) as file:
                    container = _find_codes(file)
        else:
            container = _find_codes(io.BytesIO(content))
        codes = [] if container is None else _read_children(container, depth=0)
    except (
        ElementTree.ParseError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        StopIteration,
        ValueError,
        LookupError,
        RuntimeError,
        OSError,
    ):
        raise InvalidInputError(f"“{name}” is damaged, or is not a REFI-QDA file. Export it again.") from None
    if not codes:
        raise InvalidInputError(f"“{name}” holds no codes. Export it again, with its codebook.")
    return codes


def _find_codes(file: IO[bytes]) -> Element | None:
    """Parse as far as the end of the codebook, which comes before a project's sources, and return its element."""
    code_count = 0
    # Programs differ in the namespace. The parser fetches no outside entity, and limits the growth of any other.
    for _, element in ElementTree.iterparse(file):
        tag = element.tag.rpartition("}")[2]
        if tag == "Codes":
            return element
        code_count += tag == "Code"
        limits.check_codes(code_count // 2)  # some may be mere folders
    return None


def _read_children(parent: Element, depth: int) -> list[QdaCode]:
    if depth > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    return [
        QdaCode(
            name=" ".join(element.get("name", "").split()),
            description=(element.findtext("{*}Description") or "").strip(),
            is_codable=element.get("isCodable", "true").strip() not in ("false", "0"),
            children=_read_children(element, depth + 1),
        )
        for element in parent.findall("{*}Code")
    ]


def _add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, {name: xml_safe(value) for name, value in attributes.items() if value})
    element.text = text and xml_safe(text)
    return element


def _add_codes(parent: Element, codes: Iterable[QdaCode], *, with_notes: bool) -> None:
    for code in codes:
        element = _add(parent, "Code", guid=code.guid, name=code.name, isCodable=str(code.is_codable).lower())
        if code.description:
            _add(element, "Description", code.description)
        for note in code.notes if with_notes else ():
            _add(element, "NoteRef", targetGUID=note.guid)
        _add_codes(element, code.children, with_notes=with_notes)


def _to_bytes(root: Element) -> bytes:
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def write_codebook(out: IO[bytes], codes: Sequence[QdaCode]) -> None:
    """Write a `.qdc` file. There must be a code."""
    root = Element("CodeBook", xmlns="urn:QDA-XML:codebook:1.0", origin=_ORIGIN)
    _add_codes(_add(root, "Codes"), codes, with_notes=False)
    out.write(_to_bytes(root))


def write_project(
    out: IO[bytes],
    name: str,
    codes: Sequence[QdaCode],
    cases: Sequence[Case],
    notes: Sequence[Note],
    wordings: Mapping[str, str],
) -> None:
    """Write a `.qdpx` file. `notes` must hold every note that a code or a source has."""
    sources = [source for case in cases for source in case.sources]
    authors = [selection.author for source in sources for selection in source.selections]
    users = {author: _new_guid() for author in dict.fromkeys([*authors, *(note.author for note in notes)]) if author}
    root = Element("Project", xmlns="urn:QDA-XML:project:1.0", name=xml_safe(name), origin=_ORIGIN)
    user_list = _add(root, "Users")
    for author, guid in users.items():
        _add(user_list, "User", guid=guid, name=author)
    if codes:
        _add_codes(_add(_add(root, "CodeBook"), "Codes"), codes, with_notes=True)
    _add_cases(root, cases, wordings)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        source_list = _add(root, "Sources")
        for source in sources:
            _add_source(source_list, source, users)
            archive.writestr(f"sources/{source.guid}.txt", _plain_text(source.text))
        note_list = _add(root, "Notes")
        for note in notes:
            path = f"internal://{note.guid}.txt"
            _add(
                note_list,
                "Note",
                guid=note.guid,
                name=note.name,
                plainTextPath=path,
                creatingUser=users.get(note.author, ""),
            )
            archive.writestr(f"sources/{note.guid}.txt", _plain_text(note.text))
        root[:] = [container for container in root if len(container)]
        archive.writestr("project.qde", _to_bytes(root))


def _plain_text(text: str) -> str:
    """Return a text with line feeds alone, since some programs count CR LF as one character, and some as two."""
    return xml_safe(text).replace("\r\n", "\n").replace("\r", "\n")


def _add_cases(root: Element, cases: Sequence[Case], wordings: Mapping[str, str]) -> None:
    variable_list = _add(root, "Variables")
    variables = {}
    for name in dict.fromkeys(name for case in cases for name in case.values):
        values = {case.values.get(name, "") for case in cases} - {""}
        kinds = (("Integer", _INTEGER), ("Float", _DECIMAL))
        kind = next((kind for kind, pattern in kinds if values and all(map(pattern.fullmatch, values))), "Text")
        variables[name] = (_new_guid(), kind)
        element = _add(
            variable_list, "Variable", guid=variables[name][0], name=name or "(unnamed)", typeOfVariable=kind
        )
        if name in wordings:
            _add(element, "Description", wordings[name])
    case_list = _add(root, "Cases")
    for case in cases:
        element = _add(case_list, "Case", guid=_new_guid(), name=case.name)
        for name, value in case.values.items():
            if value:
                guid, kind = variables[name]
                holder = _add(element, "VariableValue")
                _add(holder, "VariableRef", targetGUID=guid)
                _add(holder, f"{kind}Value", value)
        for source in case.sources:
            _add(element, "SourceRef", targetGUID=source.guid)


def _add_source(parent: Element, source: TextSource, users: Mapping[str, str]) -> None:
    element = _add(
        parent, "TextSource", guid=source.guid, name=source.name, plainTextPath=f"internal://{source.guid}.txt"
    )
    if source.description:
        _add(element, "Description", source.description)
    for selection in source.selections:
        user = users.get(selection.author, "")
        passage = _add(
            element,
            "PlainTextSelection",
            guid=_new_guid(),
            name=" ".join(source.text[selection.start : selection.end].split())[:_MAX_SELECTION_NAME],
            startPosition=str(len(_plain_text(source.text[: selection.start]))),
            endPosition=str(len(_plain_text(source.text[: selection.end]))),
            creatingUser=user,
        )
        if selection.description:
            _add(passage, "Description", selection.description)
        for code in selection.codes:
            _add(_add(passage, "Coding", guid=_new_guid(), creatingUser=user), "CodeRef", targetGUID=code.guid)
    for note in source.notes:
        _add(element, "NoteRef", targetGUID=note.guid)
