"""Imports run one way: tui -> engine -> cache."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FORBIDDEN = {
    "cache": {"engine", "tui", "torch", "textual", "rich", "typer"},
    "engine": {"tui", "textual", "rich", "typer"},
    "tui": {"torch"},
}


def imported(source, package):
    """The first name of everything that a module imports, with relative imports resolved."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            paths = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = list(package[: len(package) + 1 - node.level]) if node.level else []
            module = node.module.split(".") if node.module else []
            paths = [[*base, *module, alias.name] for alias in node.names]
        else:
            continue
        for path in paths:
            yield path[1] if path[0] == "meiyu" and len(path) > 1 else path[0]


def test_every_spelling_of_an_import_is_seen():
    source = "import torch.nn\nfrom ...engine import x\nfrom ... import tui\nfrom meiyu.tui import y"
    assert list(imported(source, ("cache", "readers"))) == ["torch", "engine", "tui", "tui"]


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    files = list((ROOT / folder).rglob("*.py"))
    assert files
    for file in files:
        names = set(imported(file.read_text(encoding="utf-8"), file.relative_to(ROOT).parent.parts))
        assert not names & FORBIDDEN[folder], file
