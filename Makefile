PYTHON ?= python3
BIN := .venv/bin

# Container images often set it, and each of the hundreds of processes that the tests start would compile anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test golden lint format corpus thorough packaging clickhouse runners bench constraints

# Something of every package, and no test that reads a stopwatch.
QUICK := \
	act/test_link.py act/test_quarantine.py \
	cli/test_demo.py cli/test_show.py \
	collect/test_dumps.py collect/test_issue_sync.py \
	conventions/test_bodies.py conventions/test_presets.py conventions/test_titles.py conventions/test_trust.py \
	gate/test_gate.py::test_it_says_what_it_forgave_and_what_not \
	marks/test_languages.py marks/test_site.py \
	plugin/test_muting.py \
	publishing/test_existing_site.py::test_the_report_as_another_repositorys_site \
	publishing/test_init.py publishing/test_published.py \
	render/test_golden.py render/test_site.py \
	report/test_findings.py report/test_identity.py report/test_verdicts.py \
	runners/test_addresses.py runners/test_reading.py \
	signatures/test_grouping.py signatures/test_real_tools.py \
	store/test_format.py store/test_history.py \
	test_docs.py

demo: .venv/product
	$(BIN)/sitegen demo

quick: .venv/ready
	$(BIN)/pytest -q -n auto --dist worksteal $(addprefix tests/,$(QUICK))

test: .venv/ready
	$(BIN)/pytest -n auto --dist worksteal -rs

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
	$(if $(SITEGEN_CORPUS),,$(error Set SITEGEN_CORPUS to the corpus folder; see docs/contributing.md))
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
	$(BIN)/python -m benchmarks.namesakes
	$(BIN)/python -m benchmarks.marks
	$(BIN)/python -m benchmarks.clues

constraints:
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra engine --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o constraints.txt

# Each stamp comes last, so an interrupted install is tried again.
.venv/product: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/ready: .venv/product
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

.venv/engine: .venv/ready
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[engine]'
	touch $@
