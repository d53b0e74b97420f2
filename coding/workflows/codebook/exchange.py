"""Turning a codebook into the nested codes of REFI-QDA, and back."""

from collections import Counter
from collections.abc import Iterator, Sequence

from coding.domain.code_tree import PATH_SEPARATOR, Node, all_nodes, build_tree
from coding.domain.codebook import Code, Codebook, code_key
from coding.formats.refi_qda import QdaCode

_Path = tuple[QdaCode, ...]


def to_qda_codes(codebook: Codebook) -> tuple[list[QdaCode], dict[str, QdaCode]]:
    """Return the top codes of the tree, and every code by its name in the codebook."""
    by_name = {}

    def convert(node: Node) -> QdaCode:
        definition = node.code.definition if node.code else ""
        converted = QdaCode(node.label, definition, bool(node.code), [convert(child) for child in node.children])
        by_name[node.name] = converted
        return converted

    return [convert(node) for node in build_tree(codebook)], by_name


def from_qda_codes(top_codes: Sequence[QdaCode], present: Codebook) -> list[Code]:
    """Return the codes that can be given, each with its parent.

    A code goes by its own name, or by its whole path if another has that name too. One that stands at the same place in
    the `present` codebook keeps the name that it has there.
    """
    paths = list(_walk(top_codes, ()))
    times_used = Counter(code_key(path[-1].name) for path in paths)
    known = {tuple(code_key(each.label) for each in node.path): node.name for node in all_nodes(present)}

    def name_of(path: _Path) -> str:
        own = path[-1]
        if place := known.get(tuple(code_key(each.name) for each in path)):
            return place
        if len(path) == 1 or (own.is_codable and times_used[code_key(own.name)] == 1):
            return own.name
        return f"{name_of(path[:-1])}{PATH_SEPARATOR}{own.name}"

    codes = {
        code_key(name_of(path)): Code(
            name_of(path), path[-1].description, parent=name_of(path[:-1]) if path[:-1] else ""
        )
        for path in paths
        if path[-1].is_codable
    }
    return list(codes.values())


def _walk(codes: Sequence[QdaCode], above: _Path) -> Iterator[_Path]:
    for code in codes:
        yield (*above, code)
        yield from _walk(code.children, (*above, code))
