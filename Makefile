PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint benchmarks

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: .venv/installed
	$(BIN)/elise run latency-cost --base demo.db
	$(BIN)/elise report demo.db --out demo.html

test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[benchmarks]'
	@# CapyMOA asks for an older pandas than ELISE does, and works with ours.
	$(BIN)/python -m pip install --quiet --no-deps capymoa
	$(BIN)/python -m benchmarks
