PYTHON ?= python3
BIN := .venv/bin
HOSTS := openclaw@2026.9.6 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
FUZZ_SECONDS ?= 60

.PHONY: demo test lint bench quality simulation weights llama soak fuzz e2e

demo: .venv/.run
	$(BIN)/cortexd demo

test: .venv/.test
	$(BIN)/pytest --numprocesses=2

lint: .venv/.lint .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/.bench
	$(BIN)/python benchmarks/speed.py

quality: .venv/.run
	$(BIN)/python benchmarks/quality.py d
	$(BIN)/python benchmarks/quality.py d --llm
	$(BIN)/python benchmarks/recall.py f g k
	$(BIN)/python benchmarks/recall.py f g k --llm
	$(BIN)/python benchmarks/causes.py
	$(BIN)/python benchmarks/overrides.py
	$(BIN)/python benchmarks/replacements.py
	$(BIN)/python benchmarks/repeats.py
	$(BIN)/python benchmarks/limits.py
	$(BIN)/python benchmarks/stated.py
	$(BIN)/python benchmarks/turn.py

simulation: .venv/.run
	$(BIN)/python benchmarks/policy.py

weights: .venv/.train
	$(BIN)/python benchmarks/train_facts.py
	$(BIN)/python benchmarks/train.py
	$(BIN)/python benchmarks/train_guard.py
	$(BIN)/python benchmarks/train_recall.py
	$(BIN)/python benchmarks/train_overrides.py

llama: .venv/.llama
	$(BIN)/python benchmarks/llama.py

soak: .venv/.test
	SOAK=1 $(BIN)/pytest --numprocesses=2 tests/faults

fuzz: .venv/.fuzz
	$(BIN)/python -m fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

e2e: .venv/.test .e2e/.hosts
	$(BIN)/pytest tests/e2e

.e2e/.hosts: Makefile
	@node --version | grep -q '^v24\.' || { echo "make e2e needs Node 24; conda-forge has it"; exit 1; }
	npm install --prefix .e2e --ignore-scripts --no-package-lock --no-audit --no-fund $(HOSTS)
	node .e2e/node_modules/@anthropic-ai/claude-code/install.cjs
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.llama .venv/.train .venv/.bench .venv/.fuzz: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@ .venv/.run
