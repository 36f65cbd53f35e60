"""meiyu against its peers, side by side. `python -m benchmarks --help` says how to run them."""

import sys
from pathlib import Path

# The peers are also the tests' oracles, so their wrappers live with the tests.
sys.path.append(str(Path(__file__).parent.parent / "tests"))
