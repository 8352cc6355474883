PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test

run: .venv/run.installed
	$(BIN)/bench run --agent dogbot --agent puppo $(ARGS)

test: .venv/test.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	@# One more worker than two cores need, because the Slurm and W&B tests mostly wait.
	$(BIN)/pytest --numprocesses 3 --dist loadgroup

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/test.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[test]"
	touch $@
