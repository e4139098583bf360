# For Linux and macOS. Each target builds .venv from the pinned versions on first use.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo reproduce test slow-test lint lab figures bench lock

demo: $(READY)
	$(BIN)/sdpkit reproduce --demo

reproduce: $(READY)
	$(BIN)/sdpkit reproduce

test: $(READY)
	$(BIN)/pytest -m "not slow" --numprocesses logical --maxprocesses 4

# Whole notebooks, a browser, LaTeX, a Dask cluster and installs. Most of it needs the public data.
slow-test: $(READY)
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: $(READY)
	$(BIN)/jupyter lab notebooks

figures: $(READY)
	$(BIN)/sdpkit reproduce --no-cache --out figures
	$(BIN)/sdpkit reproduce replication cross-project --no-cache --out figures
	$(BIN)/python docs/update_readme.py

bench: $(READY)
	for name in banp_arms weka_models hfdra dsf_fitness semi_supervised rank_speed loader estimators; do \
		echo "== $$name"; $(BIN)/python benchmarks/$$name.py || exit; \
	done

# After a change to the dependencies in pyproject.toml.
lock:
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --quiet --output-file requirements.txt

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("sdpkit needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt --editable .
	touch $@
