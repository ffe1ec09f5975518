PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench pins

run: .venv/installed  ## Start the site and its workers. ARGS="--port 9000" goes to `serve`.
	@exec $(BIN)/lesionweb serve $(ARGS)

test: .venv/installed-dev
	@scripts/install-chromium
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	LESIONWEB_DATA=.venv/lint-data $(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev  ## ARGS="metrics grabcut" chooses some.
	$(BIN)/python -m benchmarks $(ARGS)

pins: .venv/installed-dev  ## Rewrite the pins from the ranges in pyproject.toml.
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml --extra dev \
		-c requirements.txt -o requirements-dev.txt

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "lesionweb needs Python 3.11 or newer: make PYTHON=python3.11")'
	@echo "Installing into .venv; the first time takes a minute or two."
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	@$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@
