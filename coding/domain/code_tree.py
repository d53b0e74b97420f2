"""The tree that a codebook's parents make, of any depth.

A code's parent is another code, or a heading that is never given by itself. A name such as `cost->rent` says the same
as the parent `cost`, and a parent may be such a path too.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from coding.domain.codebook import Code, Codebook, code_key

PATH_SEPARATOR = "->"
_ARROW = re.compile(r"\s*(?:-+>|→)\s*")


@dataclass(eq=False)
class Node:
    """A code or a heading, with what lies under it."""

    name: str
    """The code's name, or the heading as it is written. No other node has it."""
    code: Code | None = None
    """None for a heading."""
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)

    @property
    def label(self) -> str:
        """The last part of the name, which is enough where the tree is drawn."""
        return split_path(self.name)[-1]

    @property
    def path(self) -> list["Node"]:
        """The nodes from the top of the tree down to this one."""
        return [*self.parent.path, self] if self.parent else [self]

    def walk(self) -> Iterator["Node"]:
        """Yield this node and everything under it, each parent before its children."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def codes(self) -> list[Code]:
        """The codes of this node's net: its own, and all those under it."""
        return [node.code for node in self.walk() if node.code]


def split_path(name: str) -> list[str]:
    """Return the parts of a name between its arrows. A name with an arrow at either end is one part."""
    parts = _ARROW.split(name)
    return parts if all(parts) else [name]


def _path_key(name: str) -> tuple[str, ...]:
    return tuple(map(code_key, split_path(name)))


def build_tree(codebook: Codebook) -> list[Node]:
    """Return the top nodes, in codebook order. A parent that would close a circle is ignored."""
    nodes = {code.name: Node(code.name, code) for code in codebook}
    by_path = {_path_key(name): node for name, node in reversed(nodes.items())}
    placed: dict[Node, None] = {}  # an ordered set

    def place(node: Node) -> None:
        if node in placed:
            return
        placed[node] = None
        parent_name = (node.code and node.code.parent) or PATH_SEPARATOR.join(split_path(node.name)[:-1])
        if not parent_name:
            return
        parent = by_path.setdefault(_path_key(parent_name), Node(parent_name))
        if node not in parent.path:
            node.parent = parent
            parent.children.append(node)
            place(parent)

    for node in nodes.values():
        place(node)
    return [node for node in placed if node.parent is None]


def all_nodes(codebook: Codebook) -> list[Node]:
    """Return every code and heading, each parent before its children."""
    return [node for top in build_tree(codebook) for node in top.walk()]
