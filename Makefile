PYTHON ?= python3
# torch's build: cpu, or for a GPU another value of uv's --torch-backend, such as auto.
# The build that is installed stays until another is named.
TORCH ?= $(or $(patsubst .venv/torch-%.installed,%,$(wildcard .venv/torch-*.installed)),cpu)
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
# What installs dogbench itself and the rest. It takes pip's arguments.
INSTALLER := $(PIP)
TORCH_PIN := $(shell grep ^torch== constraints.txt)

.PHONY: install torch run test test-all lint pytest pytest-slow

install: .venv/run.installed

torch: .venv/torch-$(TORCH).installed

run: install
	$(BIN)/bench run --agent dogbot --agent puppo $(ARGS)

test: lint pytest

test-all: test pytest-slow

lint: .venv/test.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

pytest: .venv/test.installed
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m "not slow"

pytest-slow: .venv/test.installed
	@# One more worker than two cores need, because the Slurm and W&B tests mostly wait.
	$(BIN)/pytest --numprocesses 3 --dist loadgroup -m slow

$(BIN)/pip:
	$(PYTHON) tools/make_venv.py .venv

# Left to itself, pip takes 3 GB of CUDA. If its own sources lack this build, uv finds torch's.
.venv/torch-$(TORCH).installed: constraints.txt | $(BIN)/pip
	$(PIP) "$(TORCH_PIN)+$(TORCH)" 2>/dev/null || { $(PIP) uv && $(BIN)/uv pip install \
		--python $(BIN)/python --torch-backend $(TORCH) --reinstall-package torch "$(TORCH_PIN)"; }
	rm -f .venv/torch-*.installed
	touch $@

.venv/run.installed: pyproject.toml .venv/torch-$(TORCH).installed
	$(INSTALLER) --editable .
	touch $@

.venv/test.installed: pyproject.toml .venv/torch-$(TORCH).installed
	$(INSTALLER) --editable ".[test]"
	touch $@
