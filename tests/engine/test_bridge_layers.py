"""Inside the bridge too, imports run one way: training -> models -> inputs."""

import re
from pathlib import Path

import pytest

from meiyu.engine import bridge

ENGINE = Path(bridge.__file__).parent.parent
ABOVE = {
    "skill": "bridge",
    "bridge/inputs": "training|models|trained|driver|bridge",
    "bridge/models": "training|trained|driver|bridge",
    "bridge/training": "trained|driver|bridge",
}


@pytest.mark.parametrize("folder", ABOVE)
def test_no_folder_imports_from_one_above_it(folder):
    sources = {file.name: file.read_text(encoding="utf-8") for file in (ENGINE / folder).glob("*.py")}
    assert len(sources) > 1
    assert [name for name, text in sources.items() if re.search(rf"from \.+({ABOVE[folder]})\b", text)] == []
