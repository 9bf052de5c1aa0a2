PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
UV := $(BIN)/python -m uv

.PHONY: setup demo test lint wheel-test

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

# uv does nothing when nothing has changed, and relinks the package when a file was added.
setup: $(BIN)/uv
	@$(UV) pip install --quiet --system-certs --compile-bytecode --python $(BIN)/python --editable ".[dev]"

demo: setup
	@$(BIN)/python examples/demo.py

test: setup
	$(BIN)/python -m pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel-test: setup
	$(BIN)/python tests/try_install.py
