"""Imports run one way: tui -> engine -> cache, and likewise between the folders inside them."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ASKING = "engine/bridge/bridge engine/bridge/driver engine/bridge/trained"
FORBIDDEN = {
    "cache": "engine tui torch textual rich typer",
    "engine": "tui textual rich typer",
    "engine/bridge": "engine/evidence engine/records engine/workbench",
    "engine/bridge/inputs": f"engine/bridge/models engine/bridge/training {ASKING}",
    "engine/bridge/models": f"engine/bridge/training {ASKING}",
    "engine/bridge/training": ASKING,
    "engine/evidence": "engine/records engine/workbench",
    "engine/monsoon": "engine/bridge engine/workbench torch",
    "engine/network": "engine/bridge engine/evidence cache/workspace",
    "engine/results": "engine/bridge engine/network engine/workbench torch",
    "engine/skill": "engine/bridge",
    "tui": "torch",
    "tui/drawing": "tui/views textual",
    "tui/views": "tui/cli tui/panes tui/report textual",
}


def imported(source, package):
    """The path of everything that a module imports, with relative imports resolved."""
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
            yield Path(*path[path[0] == "meiyu" :])


def test_every_spelling_of_an_import_is_seen():
    source = "import torch.nn\nfrom ...engine import x\nfrom ... import tui\nfrom meiyu.tui import y"
    assert list(map(str, imported(source, ("cache", "readers")))) == ["torch/nn", "engine/x", "tui", "tui/y"]


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    files = list((ROOT / folder).rglob("*.py"))
    assert files
    for file in files:
        for path in imported(file.read_text(encoding="utf-8"), file.relative_to(ROOT).parent.parts):
            assert not any(map(path.is_relative_to, FORBIDDEN[folder].split())), f"{file} imports {path}"
