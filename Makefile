PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PEERS := .venv-peers
# An environment made with too old a Python would keep that Python, so it must not be made at all.
RECENT = $(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit(\
	"logwealth needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'

.PHONY: demo test lint bench

demo: $(VENV)/installed
	$(BIN)/logwealth run --dataset sample --report report.pdf --report report.png

test: lint
	$(BIN)/pytest -q -n auto

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python

bench: $(VENV)/installed-dev $(PEERS)/installed
	$(BIN)/python benchmarks/against_peers.py $(PEERS)/bin/python
	$(BIN)/python benchmarks/account.py $(PEERS)/bin/python
	$(BIN)/python benchmarks/allocation.py $(PEERS)/bin/python
	for part in scaling features loading downloading shaping reporting sweeping comparing forecasting; do $(BIN)/python benchmarks/$$part.py || exit; done

$(PEERS)/installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet universal-portfolios six vectorbt bt cvxportfolio skfolio "plotly<7"  # vectorbt 1.0 fails to import with plotly 7
	touch $@

$(VENV)/installed: pyproject.toml
	@$(RECENT)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml
	@$(RECENT)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/installed
