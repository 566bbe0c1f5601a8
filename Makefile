PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# The tests start many processes, and each would otherwise compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test drills test-production lint lock

demo: .venv/.product
	@echo "For the secondlook command in another terminal: source $(CURDIR)/$(BIN)/activate"
	@$(BIN)/secondlook up --demo --port $(PORT)

# Many tests wait for a process or a lease, so three at once keep two cores busy.
PYTEST := $(BIN)/pytest -n 3 --dist worksteal

# The tests that turn on locks, triggers, indexes or the broker. The drills of a deployment start their own servers.
ON_BOTH := backups deliveries engine erasure grants leases ledger remembering scale schedules teams

DRILLS := tests/browser tests/drills tests/frameworks tests/releases

test: .venv/.tools
	$(PYTEST) $(addprefix --ignore=,$(DRILLS))

# Whole installations: in a browser, through crashes and upgrades, with real frameworks, and on PostgreSQL with Redis.
drills: .venv/.tools .venv/.frameworks
	$(PYTEST) $(DRILLS)
	$(PYTEST) --stack=production $(foreach name,$(ON_BOTH),$(wildcard tests/reviewapp/test_$(name).py tests/reviewapp/*/test_$(name).py))

test-production: .venv/.tools .venv/.frameworks
	$(PYTEST) --stack=production tests/browser tests/drills tests/releases tests/reviewapp

lint: export SECONDLOOK_HOME = $(CURDIR)/.venv/lint-home
lint: .venv/.tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/djlint templates
	@if grep -rnE '^.{201}' templates; then echo 'A line of a template may have at most 200 characters.'; exit 1; fi

# Needs uv. Add ARGS=--upgrade to move to newer releases.
lock:
	uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header $(ARGS) -o requirements.lock
	uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header $(ARGS) --group dev \
		--constraint requirements.lock --no-annotate -o requirements-dev.lock
	uv pip compile --group frameworks --quiet --universal --python-version 3.11 --no-header $(ARGS) \
		--no-annotate -o requirements-frameworks.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Second Look needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# Most modules are never imported, so compiling them all would only cost time and disk.
.venv/.product: requirements.lock pyproject.toml | $(BIN)/python
	@echo "Installing into .venv. This takes a minute or two, once."
	$(PIP) --no-compile --no-deps -r requirements.lock
	$(PIP) --no-deps --editable .
	@touch $@

.venv/.tools: requirements-dev.lock .venv/.product
	$(PIP) --no-compile --no-deps -r requirements-dev.lock
	@touch $@

.venv/.frameworks: requirements-frameworks.lock | $(BIN)/python
	$(PYTHON) -m venv --clear --without-pip .venv/frameworks
	$(BIN)/python -m pip --python .venv/frameworks install --quiet --disable-pip-version-check --no-compile --no-deps -r $<
	@touch $@
