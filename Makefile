PYTHON ?= python3
VENV ?= .venv
JOB ?= jobs/amos.yaml
BIN = $(VENV)/bin

.PHONY: run test lint gpu

run: $(VENV)/.run
	$(BIN)/python -m gpupm.run $(JOB)

test: $(VENV)/.test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs the `test` extra and a CUDA one in the environment: see docs/gpu.md.
gpu:
	$(BIN)/python -m bench.gpu

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[test,emulate,lint]"
	touch $@
