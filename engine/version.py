"""Which code computed a result."""

import hashlib
import json
from functools import cache
from pathlib import Path


@cache
def code_version() -> str:
    """A hash of the code that computes. A version number would not change in a checkout that is pulled."""
    engine = Path(__file__).parent
    files = [file for folder in (engine, engine.with_name("cache")) for file in sorted(folder.rglob("*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:32]


def key_of(*parts: object) -> str:
    """The key of whatever this code computes from those parts."""
    return hashlib.sha256(json.dumps([code_version(), *parts], default=repr).encode()).hexdigest()[:32]
