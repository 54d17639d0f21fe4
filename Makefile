PYTHON ?= python3
BIN := .venv/bin
CPU_TORCH := torch==2.13.0+cpu

.PHONY: run test lint bench

run: .venv/.installed
	$(BIN)/kgdst app

# One thread a worker: with a thread for every core in each, the workers slow each other down.
test: .venv/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA names the folder of public corpora; see docs/performance.md.
bench: .venv/.installed-dev
	$(BIN)/pip install -e '.[bench,induce]'
	$(BIN)/python benchmarks/run.py $(DATA)

# On Linux, PyPI's torch brings several GB of CUDA. Take the CPU build from pip's own sources, else from PyTorch's.
.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	[ "$$(uname)" != Linux ] || $(BIN)/pip -q show torch 2>/dev/null \
		|| $(BIN)/pip -q install --no-deps '$(CPU_TORCH)' 2>/dev/null \
		|| $(BIN)/pip install --no-deps torch --index-url https://download.pytorch.org/whl/cpu
	$(BIN)/pip install -e .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install -e '.[dev]'
	touch $@
