PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench quality llama

demo: .venv/.run
	$(BIN)/cortexd demo

test: .venv/.test
	$(BIN)/pytest --numprocesses=2

lint: .venv/.lint .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/.run
	$(BIN)/python benchmarks/speed.py

quality: .venv/.run
	$(BIN)/python benchmarks/quality.py d
	$(BIN)/python benchmarks/recall.py d e

llama: .venv/.llama
	$(BIN)/python benchmarks/llama.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.llama: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@ .venv/.run
