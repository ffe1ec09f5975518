BIN := .venv/bin
UV := scripts/uv
# Wheels only, but for the project itself and packages that are pure Python: nothing is compiled.
WHEELS := --only-binary :all: --no-binary lesionweb --no-binary medpy --no-binary surface-distance
# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-postgres lint soak bench pins

run: .venv/installed  ## Start the site and its workers. ARGS="--port 9000" goes to `serve`.
	@exec $(BIN)/lesionweb serve $(ARGS)

test: .venv/installed-dev  ## ARGS goes to pytest.
	@scripts/install-chromium
	$(BIN)/pytest --numprocesses auto $(ARGS)

test-postgres: .venv/installed-dev  ## Under scripts/with-servers: the tests that can differ on PostgreSQL, there.
	DATABASE_URL=$${LESIONWEB_TEST_POSTGRES:?run it under scripts/with-servers} $(BIN)/pytest --numprocesses auto -p tests.postgres $(ARGS)

soak: .venv/installed-dev  ## The long checks: many kills, a crowd, an install from git, the ISIC challenge's scorer.
	@scripts/install-chromium
	@scripts/install-servers
	@scripts/install-isic-scorer
	$(BIN)/python scripts/with-servers $(BIN)/pytest --numprocesses auto -m soak $(ARGS)
	$(BIN)/python scripts/with-servers sh -c 'DATABASE_URL=$$LESIONWEB_TEST_POSTGRES $(BIN)/pytest --numprocesses auto tests/imports'

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	LESIONWEB_DATA=.venv/lint-data $(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev  ## ARGS="metrics grabcut" chooses some.
	$(BIN)/python -m benchmarks $(ARGS)

pins:  ## Rewrite the pins from the ranges in pyproject.toml. ARGS=--upgrade takes the latest releases.
	$(UV) pip compile -q --universal --no-header --no-annotate pyproject.toml -o requirements.txt $(ARGS)
	$(UV) pip compile -q --universal --no-header --no-annotate pyproject.toml --extra dev \
		-c requirements.txt -o requirements-dev.txt $(ARGS)

# uv takes the interpreter that .python-version names, and downloads it if this machine has none.
.venv/pyvenv.cfg: .python-version
	@$(UV) venv --quiet --clear .venv || { echo "lesionweb needs Python $$(cat $<): install it from https://www.python.org/downloads/ and run make again."; exit 1; }

.venv/installed: .venv/pyvenv.cfg pyproject.toml requirements.txt
	@echo "Installing into .venv; the first time takes about a minute."
	@$(UV) pip install --quiet --python .venv $(WHEELS) --requirements requirements.txt --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	@$(UV) pip install --quiet --python .venv $(WHEELS) --requirements requirements-dev.txt
	@touch $@
