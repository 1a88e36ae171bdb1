PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: up demo test test-slow test-all test-firefox lint bench pins install

up: install  ## Start Lineway on 127.0.0.1:8585. ARGS="--kafka" adds a broker.
	$(BIN)/lineway up $(ARGS)

demo: install  ## The same, with a small graph loaded.
	$(BIN)/lineway up --demo $(ARGS)

test: install  ## On real Postgres and Kafka.
	$(BIN)/pytest -m "not slow" --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-slow: install  ## Spark, Airflow, a browser, faults, packaging.
	$(BIN)/pytest -m slow --numprocesses 2 --dist loadfile $(ARGS)

test-all: test test-slow

# Playwright 1.65 and later open each context with a command that Firefox 153 lacks.
test-firefox: install  ## The browser tests, in the Firefox on PATH.
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target .venv/for-firefox playwright==1.64.1
	PYTHONPATH=$(CURDIR)/.venv/for-firefox LINEWAY_TEST_BROWSER=firefox $(BIN)/pytest $(or $(ARGS),tests/web)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd services/web && PATH="$(CURDIR)/$(BIN):$$PATH" sh -c 'npm ci --ignore-scripts && npm run lint'

bench: install  ## Side by side with Data.Rentgen; see docs/performance.md.
	$(BIN)/python -m tests.bench.compare $(ARGS)

pins: install  ## Rewrite constraints.txt after a change of dependencies.
	$(BIN)/uv pip compile --quiet --extra dev --no-header --no-annotate --python-version 3.11 pyproject.toml -o constraints.txt

install: $(INSTALLED)
	@$(BIN)/python hatch_build.py

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable '.[dev]'
	touch $@
