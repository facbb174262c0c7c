# Each target sets up what it needs. Choose another interpreter with PYTHON=python3.13.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench chaos pins

demo: .venv/app
	@scripts/provide postgres
	@$(BIN)/noticeledger demo $(ARGS)

test: .venv/dev
	@scripts/provide postgres chromium faketime node curl pgbouncer
	@# Tests start many processes, which would each compile the source where bytecode is not written.
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist worksteal -m 'not long' -q $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench
	@scripts/provide postgres
	$(BIN)/python -m tests.benchmarks $(ARGS)

chaos: .venv/bench
	@scripts/provide postgres chromium faketime
	$(BIN)/python -m tests.faults.chaos $(ARGS)

# Pins what pyproject.toml asks for, at the newest versions.
pins:
	uv pip compile -q --all-extras --universal --python-version 3.11 --no-header --no-annotate \
		--upgrade pyproject.toml -o constraints.txt

$(BIN)/pip:
	@PYTHON=$(PYTHON) scripts/provide python
	$(PYTHON) -m venv .venv

.venv/app: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@touch $@ .venv/app

.venv/bench: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev,bench]'
	@touch $@ .venv/dev .venv/app
