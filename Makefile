PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check install --quiet

.PHONY: install run test lint lock messages

install: .venv/.installed

run: install
	MEMORY_ADMIN_DATA_DIR="$${MEMORY_ADMIN_DATA_DIR:-data}" $(BIN)/memory-admin serve --demo $(ARGS)

# Reordered by size, the few slow fault tests would run last and alone.
test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

# The last two load the settings, which would otherwise create a data folder.
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	MEMORY_ADMIN_DATA_DIR=.venv/lint-data $(BIN)/mypy
	MEMORY_ADMIN_DATA_DIR=.venv/lint-data $(BIN)/memory-admin makemigrations --check --dry-run

# Needs gettext. Run it after changing a text, translate what comes out empty, and run it again.
# Sorted and undated, so that moving code changes nothing.
CATALOGUES := memory_admin/locale/*/LC_MESSAGES/django.po
messages: | $(BIN)/memory-admin
	MEMORY_ADMIN_DATA_DIR=.venv/lint-data $(BIN)/memory-admin makemessages --all --no-location --no-obsolete --no-wrap \
		--ignore .venv --ignore tests --ignore benchmarks --ignore training --ignore data
	set -e; for po in $(CATALOGUES); do \
		msgattrib --clear-fuzzy --empty --clear-previous --no-wrap --sort-output $$po \
			| grep -v POT-Creation-Date >$$po.new; \
		mv $$po.new $$po; \
		msgfmt --check --statistics --output-file $${po%.po}.mo $$po; \
	done

# Needs uv. The second file is held to the versions of the first.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
lock:
	$(LOCK) --output-file requirements.lock
	$(LOCK) --extra test --extra lint --constraint requirements.lock --output-file requirements-dev.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON.")'
	$(PYTHON) -m venv .venv

$(BIN)/memory-admin:
	$(MAKE) install

.venv/.installed: requirements.lock pyproject.toml | $(BIN)/python
	$(PIP) --no-deps --requirement requirements.lock
	$(PIP) --no-deps --editable .
	touch $@

.venv/.installed-dev: requirements-dev.lock .venv/.installed
	$(PIP) --no-deps --requirement requirements-dev.lock
	touch $@
