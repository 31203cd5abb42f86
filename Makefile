PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install --quiet --no-compile
INSTALLED := .venv/.installed
COMPILED := .venv/.compiled
PROGRAMS := chromium redis-server postgres docker-compose npm firefox-esr geckodriver
# Tests run side by side, so more threads would only contend.
# The tests compile the few modules that they import.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest

.PHONY: install demo check test docs programs imports pytest pytest-quick lint benchmark pins

install: $(COMPILED)

$(INSTALLED): pyproject.toml pins.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("contrasent needs Python 3.11 or later; name one, as in: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --constraint pins.txt --editable '.[all,dev,benchmarks]'
	touch $@

# pip would compile on one core. Some packages ship files that are not meant to compile.
$(COMPILED): $(INSTALLED)
	$(BIN)/python -W ignore -m compileall -qq -j0 .venv/lib shared services worker gateway || true
	touch $@

demo: install
	@$(BIN)/python tools/demo.py

# All that needs no server and no download.
check: $(INSTALLED)
	@$(MAKE) --no-print-directory --jobs 2 lint pytest-quick

pytest-quick: $(INSTALLED)
	HF_HUB_OFFLINE=1 $(PYTEST) --numprocesses 2 --dist worksteal --quiet -m 'not server and not download'

docs: $(INSTALLED)
	$(BIN)/mkdocs build --strict

# The programs come while the packages do, and the lint runs beside the tests.
test:
	@$(MAKE) --no-print-directory --jobs 2 programs lint pytest

# If one cannot be had, the tests that need it say so.
programs:
	-@for program in $(PROGRAMS); do tools/find-program.sh $$program; done

# Many tests wait for servers, so three files keep two cores busy. conftest.py orders the files.
pytest: imports programs
	$(PYTEST) --numprocesses 3 --dist loadfile --no-loadscope-reorder

# Processes that start together would each compile the same modules.
imports: $(INSTALLED)
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -c 'import tests.support.preloaded'

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# A script that misses a target says so by its status, and the others still run.
benchmark: install
	-$(BIN)/python benchmarks/verdicts.py
	-$(BIN)/python benchmarks/next_word.py
	-$(BIN)/python benchmarks/efficiency.py
	-$(BIN)/python benchmarks/stack.py
	-$(BIN)/python benchmarks/scaling.py
	-$(BIN)/python benchmarks/slots.py
	-$(BIN)/python benchmarks/one_worker.py
	-$(BIN)/python benchmarks/polling.py
	-$(BIN)/python benchmarks/faults.py
	-$(BIN)/pytest -s tests/gateway/test_fuzzing.py --fuzz-fully
	-$(BIN)/pytest --slow -m slow
	-$(BIN)/python benchmarks/search.py build/search
	-$(BIN)/python benchmarks/cloze_trials.py build/cloze
	-$(BIN)/python benchmarks/pairs.py build/pairs
	-$(BIN)/python benchmarks/ascent.py
	-$(BIN)/python benchmarks/epo.py
	-$(BIN)/python benchmarks/sleeptalk.py build/sleeptalk

# Records what .venv holds. torch's builds for CUDA bring their own matching libraries.
pins:
	{ grep '^#' pins.txt; $(BIN)/pip freeze --exclude-editable | sed 's/+.*//' | grep -Ev '^(nvidia|cuda|triton)'; } > pins.new
	mv pins.new pins.txt
