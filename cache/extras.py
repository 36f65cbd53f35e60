"""The command that installs an optional extra."""

import shlex
import sys
from importlib.metadata import requires


def install_command(extra: str) -> str:
    """Names the extra's own packages: on PyPI, the name meiyu would find nothing or a stranger's package."""
    declared = (requirement.partition(";") for requirement in requires("meiyu") or [])
    packages = [package.strip() for package, _, marker in declared if f'extra == "{extra}"' in marker]
    return shlex.join([sys.executable, "-m", "pip", "install", *packages])
