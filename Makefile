PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest
LOWEST_TESTS := tests/streams/readers tests/base/test_released_formats.py tests/cli/test_compare.py \
	tests/core/test_parts.py tests/active/test_reference.py tests/studies/test_evaluation.py
# Its own list of dependencies would hold pandas back; the extra capymoa-needs has the rest.
INSTALL_CAPYMOA := $(BIN)/python -m pip install --quiet --no-deps 'capymoa>=0.15'
DEMO_LOG := payments.csv --labels chargebacks.csv --on payment --time paid_at --positive-time reported_at

.PHONY: setup demo test test-lowest lint reference benchmarks

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(INSTALL_CAPYMOA)
	touch $@

$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv pytest hypothesis
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable .
	@# Some tests need these: the latest that leave those versions as they are.
	$(LOWEST)/bin/uv pip freeze --python $(LOWEST) --exclude-editable > $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) -c $(LOWEST)/versions.txt liac-arff polars river
	touch $@

demo: .venv/installed
	rm -rf demo && mkdir demo
	cd demo && ../$(BIN)/elise make-log
	cd demo && ../$(BIN)/elise evaluate $(DEMO_LOG) --ignore score --out evaluate.html
	cd demo && ../$(BIN)/elise monitor $(DEMO_LOG) --score score --threshold 0.1 --out monitor.html
	cd demo && ../$(BIN)/elise advise $(DEMO_LOG) --ignore score --costs amount,5 --out advise.html
	cd demo && ../$(BIN)/elise run latency-cost --base study.db
	cd demo && ../$(BIN)/elise report study.db --out study.html
	@echo; echo "Open these pages in a browser:"; ls demo/*.html

reference: .venv/installed
	$(BIN)/python -m tools.reference

test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

# The lowest versions that pyproject.toml allows. They have no wheels for Python 3.13 and later.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/python -m pytest -q $(LOWEST_TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[benchmarks]'
	$(INSTALL_CAPYMOA)
	$(BIN)/python -m benchmarks
