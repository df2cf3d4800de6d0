# Each target sets up what it needs, on a machine that has only Python, make and git.
PYTHON ?= python3
UV := .uv/bin/uv
BIN := .venv/bin

.PHONY: install demo test test-slow test-large test-oldest lint soak bench bench-scale

install: $(BIN)/.installed

demo: install
	$(BIN)/certpipe demo

test: install
	$(BIN)/pytest -n 2 --dist worksteal -q -rs

test-slow: install
	$(BIN)/pytest -m slow -n 2 -q -rs

test-large: install
	$(BIN)/pytest -m large -n 2 -q -rs

test-oldest: install
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --target .venv/oldest chdb-core==26.3.0
	CERTPIPE_TEST_OLD_ENGINE="$(CURDIR)/.venv/oldest" $(BIN)/pytest -n 2 --dist worksteal -q -rsf

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	DAGSTER_DISABLE_TELEMETRY=1 $(BIN)/dagster definitions validate --log-level warning

soak: install
	CERTPIPE_TEST_SEEDS=$${SEEDS:-0-999} $(BIN)/pytest -n auto -q certpipe_tests/simulation

bench: install
	$(UV) sync --locked --all-extras --group bench --python .uv/bin/python
	$(BIN)/python benchmarks/collection.py
	$(BIN)/python benchmarks/list_check.py
	$(BIN)/python benchmarks/kz_listing.py

bench-scale: install
	$(BIN)/python benchmarks/scale.py

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv

$(BIN)/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --all-extras --compile-bytecode --python .uv/bin/python
	touch $@
