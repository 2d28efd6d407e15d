PYTHON ?= python3
VENV ?= .venv
RUN = PATH="$(abspath $(VENV))/bin:$$PATH"

.PHONY: demo test lint bench soak setup

setup: $(VENV)/installed

$(VENV)/installed: setup.py setup.cfg CMakeLists.txt $(wildcard msg/* action/* launch/* config/*)
	$(PYTHON) -m venv $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(VENV)/bin/pip install --quiet --editable '.[ros,sim,test,lint]'
	touch $@

demo: setup
	$(RUN) mixture demo

test: setup
	$(RUN) pytest

lint: setup
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

bench: setup
	$(RUN) python -m bench.speed

soak: setup
	$(RUN) python -m bench.soak
