PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test golden lint format corpus thorough packaging clickhouse runners bench constraints

demo: .venv/ready
	$(BIN)/sitegen demo

test: .venv/ready
	$(BIN)/pytest -n auto --dist loadfile -rs

golden: .venv/ready
	SITEGEN_RENEW=1 $(BIN)/pytest -q tests/render/test_golden.py

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/ready
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

corpus: .venv/ready
	$(if $(SITEGEN_CORPUS),,$(error Set SITEGEN_CORPUS to the corpus folder; see docs/development.md))
	$(BIN)/pytest -m corpus

thorough: .venv/ready
	SITEGEN_THOROUGH=1 $(BIN)/pytest -n auto tests/resilience tests/signatures/test_properties.py

packaging: .venv/ready
	$(BIN)/pytest -m packaging

clickhouse: .venv/engine
	$(BIN)/pytest -m clickhouse

runners: .venv/ready
	tests/runners/install.sh
	$(BIN)/pytest -m runners

bench: .venv/engine
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.clickhouse
	$(BIN)/python -m benchmarks.signatures
	$(BIN)/python -m benchmarks.gate
	$(BIN)/python -m benchmarks.clues

constraints:
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra engine --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o constraints.txt

# The stamp comes last, so an interrupted install is tried again.
.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

.venv/engine: .venv/ready
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[engine]'
	touch $@
