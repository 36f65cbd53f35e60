PYTHON ?= python3
JSON ?= benchmark.json
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
# Two workers of one thread each finish sooner than one worker of two.
PYTEST_OPTIONS := --quiet --numprocesses 2 --dist loadfile
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest $(PYTEST_OPTIONS)

.PHONY: demo install test test-slow test-lowest lint bench

demo: install
	$(BIN)/meiyu demo

install: .venv/installed

test: .venv/installed-dev
	$(PYTEST) -m "not slow"

test-slow: .venv/installed-peers
	$(PYTEST) -m slow

test-lowest: .venv-lowest/installed
	OMP_NUM_THREADS=1 .venv-lowest/bin/pytest $(PYTEST_OPTIONS) -m "not slow"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

bench: .venv/installed-peers
	$(BIN)/python -m benchmarks --json "$(JSON)"

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/installed

# The benchmark's peers are also the slow tests' oracles.
.venv/installed-peers: .venv/installed-dev $(wildcard benchmarks/requirements*.txt)
	$(INSTALL) --requirement benchmarks/requirements.txt
	$(INSTALL) --no-deps --requirement benchmarks/requirements-no-deps.txt
	touch $@

# Each dependency at the floor of its range. The constraints are made from pyproject.toml, so they cannot drift.
.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv .venv-lowest
	sed -n 's/^    "\([^">]*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install --quiet --constraint .venv-lowest/constraints.txt --editable ".[dev]"
	touch $@
