# Each target sets up what it needs, on a machine that has only Python, make and git.
PYTHON ?= python3
# The tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE
UV := .uv/bin/uv
BIN := .venv/bin
NEWEST_PYTHON ?= python3.14
SERVER := .venv/server/package/libchdb.so
# What meets the store. The other tests would learn nothing from another engine.
STORE_TESTS := -m "not slow and not large" $(addprefix certpipe_tests/,store query released operations ingest collect) \
	$(addprefix --ignore certpipe_tests/store/,test_damage.py test_embedded.py)
# One backfill under the real daemon, and the panel in a browser.
SERVICE_TESTS := $(addprefix certpipe_tests/,production/test_backfills.py panel/test_browser.py panel/test_analyst.py \
	panel/test_lists.py)
PYTEST := pytest -n 2 --dist worksteal -q -rsf
WITH_SERVER := CERTPIPE_TEST_SERVER_LIBRARY="$(CURDIR)/$(SERVER)"

.PHONY: install demo lint test test-server test-services test-wheel test-all test-slow test-large test-oldest \
	test-newest soak bench bench-history bench-scale

install: $(BIN)/.installed

demo: install
	$(BIN)/certpipe demo

test: install
	$(BIN)/$(PYTEST)

test-server: install $(SERVER)
	$(WITH_SERVER) $(BIN)/$(PYTEST) $(STORE_TESTS) certpipe_tests/production/test_users.py

test-services: install
	@command -v chromium >/dev/null || { echo "The browser tests need chromium on PATH."; exit 1; }
	$(BIN)/$(PYTEST) -m slow $(SERVICE_TESTS)

# Installed with plain pip and run far from the checkout, the wheel has only what was packed into it.
test-wheel: | $(UV)
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && $(UV) build --quiet --out-dir "$$scratch" && \
	.uv/bin/python -m venv "$$scratch/env" && cd "$$scratch" && env/bin/pip install --quiet certpipe-*.whl && \
	env -u PYTHONPATH CERTPIPE_HOME="$$scratch/home" env/bin/certpipe demo && \
	env -u PYTHONPATH CERTPIPE_HOME="$$scratch/home/demo" env/bin/certpipe report --headings ru --month $$(date -u +%Y-%m) --out report.xlsx && \
	env/bin/python -c "import python_calamine as c; assert 'Главное' in c.CalamineWorkbook.from_path('report.xlsx').sheet_names" && \
	env -u PYTHONPATH CERTPIPE_HOME="$$scratch/home/demo" env/bin/certpipe db stop

test-all: lint test test-server test-wheel test-slow test-large test-oldest test-newest soak

test-slow: install $(SERVER)
	$(BIN)/$(PYTEST) -m "slow or thorough" --ignore certpipe_tests/production
	$(WITH_SERVER) $(BIN)/$(PYTEST) -m slow certpipe_tests/production

test-large: install
	$(BIN)/$(PYTEST) -m large

test-oldest: install
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --target .venv/oldest chdb-core==26.3.0
	CERTPIPE_TEST_OLD_ENGINE="$(CURDIR)/.venv/oldest" $(BIN)/$(PYTEST) $(STORE_TESTS)

test-newest: | $(UV)
	UV_PROJECT_ENVIRONMENT=.venv/newest $(UV) sync --quiet --locked --all-extras --compile-bytecode --python $(NEWEST_PYTHON)
	.venv/newest/bin/$(PYTEST)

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
	$(BIN)/python benchmarks/serving.py

bench-history: install
	$(BIN)/python benchmarks/history.py
	$(BIN)/python benchmarks/dagster_home.py

bench-scale: install
	$(UV) sync --locked --all-extras --group bench --python .uv/bin/python
	$(BIN)/python benchmarks/scale.py

# chdb's makers publish a build of ClickHouse that can listen, for Linux on x86-64.
$(SERVER): | $(BIN)/.installed
	mkdir -p .venv/server
	cd .venv/server && tar xzf "$$(npm pack --silent @chdb/lib-linux-x64-gnu@26.7.3-stable.1)" && rm *.tgz

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv

$(BIN)/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --all-extras --compile-bytecode --python .uv/bin/python
	touch $@
