"""Rules on the shape of the code that neither ruff nor import-linter can check."""

import ast
import re

import pytest

from tests.surveys import ROOT

MAX_MODULES_IN_A_FOLDER = 18
MODULES = sorted((ROOT / "coding").rglob("*.py"))


def under(*folders):
    return [path for folder in folders for path in sorted((ROOT / folder).rglob("*.py"))]


def places(paths, is_wrong):
    """Return the file and line of every node of the syntax tree that `is_wrong`."""
    return [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in paths
        for node in ast.walk(ast.parse(path.read_bytes()))
        if is_wrong(node)
    ]


@pytest.mark.parametrize("folder", sorted({path.parent for path in MODULES}), ids=lambda folder: folder.name)
def test_no_folder_holds_too_many_modules(folder):
    assert len(list(folder.glob("*.py"))) <= MAX_MODULES_IN_A_FOLDER


def test_only_workflows_and_the_store_open_transactions():
    def opens_transaction(node):
        opened = [ast.unparse(item.context_expr) for item in node.items] if isinstance(node, ast.With) else []
        return any(re.search(r"\.(read|write)\(", each) for each in opened)

    assert places(under("coding/workflows"), opens_transaction)
    assert places(under("coding/ui", "coding/api", "coding/cli", "pages"), opens_transaction) == []


def test_every_insert_names_its_columns():
    def is_bare_insert(node):
        is_text = isinstance(node, ast.Constant | ast.JoinedStr)
        return is_text and re.search(r"INSERT (OR \w+ )?INTO \S+\s+(VALUES|SELECT)", ast.unparse(node))

    assert places(MODULES, is_bare_insert) == []


def test_every_broad_except_logs_what_it_catches():
    def hides_anything(node):
        if isinstance(node, ast.ExceptHandler):
            is_broad = node.type is None or re.search(r"\b(Base)?Exception\b", ast.unparse(node.type))
            return is_broad and "log_error(" not in ast.unparse(node)
        return isinstance(node, ast.Call) and re.match(r"suppress\(.*\b(Base)?Exception\b", ast.unparse(node))

    assert places(MODULES, hides_anything) == []


def test_every_error_is_raised_as_a_subclass():
    def raises_the_base(node):
        return isinstance(node, ast.Call) and ast.unparse(node.func) == "SurveyCoderError"

    assert places(MODULES, raises_the_base) == []


def test_only_the_command_names_its_options():
    def names_an_option(node):
        return isinstance(node, ast.Constant) and re.search(r"(^|[ (])--[a-z]", str(node.value))

    library = under(*(f"coding/{layer}" for layer in ("workflows", "samples", "store", "formats", "models", "domain")))
    assert places(library, names_an_option) == []
