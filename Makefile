PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := PATH="$(abspath $(BIN)):$$PATH" pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo check test lint neural pins

demo: $(VENV)/.demo
	$(BIN)/catstream demo $(FLAGS)

check: lint
	$(PYTEST) -m 'not integration' $(FLAGS)

test: $(VENV)/.dev
	$(PYTEST) $(FLAGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

neural: $(VENV)/.neural

# Needs uv. Add FLAGS=--upgrade to move the pins.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(FLAGS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo $(VENV)/.dev $(VENV)/.neural: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[demo,$*]'
	@touch $@
