PYTHON ?= python3
BIN := .venv/bin
INVOICES := --docs examples/invoices/docs --labels examples/invoices/labels --schema examples/invoices/schema.json
# One peer needs Python 3.12, so everything is timed on that.
BENCH_PYTHON ?= python3.12

.PHONY: demo test lint bench

demo: .venv/examples.installed
	$(BIN)/doceval run $(INVOICES) --extractor examples.invoices.rules:extract_v1 --name "rules v1" \
		--output out/v1.md --json-out out/v1.json --quiet
	$(BIN)/doceval run $(INVOICES) --extractor examples.invoices.rules:extract --name "rules v2" \
		--output out/v2.md --json-out out/v2.json
	$(BIN)/doceval compare out/v1.json out/v2.json --html-out out/report.html --with-sources
	@echo "To see each value on its page, run: $(BIN)/doceval view"

test: .venv/dev.installed
	$(BIN)/pytest -q -n auto

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings

bench:
	$(BENCH_PYTHON) bench/run.py $(ONLY)

.venv/%.installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
