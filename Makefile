PYTHON ?= python3
BIN := .venv/bin
# Two workers that each start a BLAS thread for every core slow each other several times over.
test test-slow: export OPENBLAS_NUM_THREADS = 1
# The notebooks go first, so that the short tests fill the gaps at the end.
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadscope --no-loadscope-reorder

.PHONY: demo test test-slow test-book lint lab notebooks pages tables experiments book benchmark benchmark-release robustness pins

demo: .venv/.core
	$(BIN)/rademacher energy --alpha 4 --ansatz rs --digits 30
	$(BIN)/rademacher energy --alpha 4 --ansatz 1rsb --digits 30

test: .venv/.test
	RADEMACHER_PROGRESS=0 $(PYTEST) --nbval --nbval-current-env notebooks/*.ipynb tests

test-slow: .venv/.test
	$(BIN)/python -m pytest -n 2 -m slow

test-book: book .venv/.test
	$(BIN)/python -m pytest -n 2 -m browser

lint: .venv/.lint .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: .venv/.lab
	touch notebooks/*.py  # after a checkout the .ipynb may be newer, and JupyterLab would refuse the pair
	$(BIN)/jupyter lab --ServerApp.root_dir=. --LabApp.app_settings_dir=book/tools/lab notebooks/00_tour.ipynb

notebooks: .venv/.test
	$(BIN)/python book/tools/notebooks.py

pages: .venv/.core
	$(BIN)/python book/tools/pages.py

tables: .venv/.core
	$(BIN)/python -m numerics.reference.regenerate --out numerics/reference/tables --force
	$(BIN)/python book/tools/pages.py
	$(BIN)/python book/tools/picture.py

experiments: .venv/.test
	$(BIN)/python book/tools/experiments.py
	$(BIN)/python book/tools/notebooks.py notebooks/43_experiments.py

book: .venv/.book
	$(BIN)/python book/tools/mathjax.py
	$(BIN)/python book/tools/stage.py
	$(BIN)/jupyter-book build book/_build/source --path-output book -W -n --keep-going -q
	@echo "open book/_build/html/index.html"

benchmark: .venv/.core
	$(BIN)/python tests/benchmarks/run.py

benchmark-release: .venv/.core
	$(BIN)/python tests/benchmarks/beside_release.py

robustness: .venv/.core
	$(BIN)/python tests/benchmarks/robustness.py

pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate -q -o constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	@touch $@

.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[$*]"
	@touch $@
