"""Which code computed a result."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_version() -> str:
    """A hash of the code that computes. A version number would not change in a checkout that is pulled."""
    engine = Path(__file__).parent
    files = [file for folder in (engine, engine.with_name("cache")) for file in sorted(folder.rglob("*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:32]
