PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint benchmark pins

install: $(INSTALLED)

# pip would compile on one core. Some packages ship files that are not meant to compile.
$(INSTALLED): pyproject.toml pins.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("contrasent needs Python 3.11 or later; name one, as in: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint pins.txt --editable '.[all,dev,benchmarks]'
	$(BIN)/python -W ignore -m compileall -qq -j0 .venv/lib shared services worker gateway || true
	touch $@

demo: install
	@$(BIN)/python tools/demo.py

# Many tests wait for servers, so two files run at once. More threads would only contend.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports --no-logo

# A script that misses a target says so by its status, and the others still run.
benchmark: install
	-$(BIN)/python benchmarks/next_word.py
	-$(BIN)/python benchmarks/efficiency.py
	-$(BIN)/python benchmarks/stack.py
	-$(BIN)/python benchmarks/scaling.py
	-$(BIN)/python benchmarks/slots.py
	-$(BIN)/python benchmarks/polling.py
	-$(BIN)/python benchmarks/faults.py
	-$(BIN)/pytest -s tests/gateway/test_fuzzing.py --fuzz-fully
	-$(BIN)/python benchmarks/search.py build/search
	-$(BIN)/python benchmarks/pairs.py build/pairs
	-$(BIN)/python benchmarks/ascent.py
	-$(BIN)/python benchmarks/epo.py
	-$(BIN)/python benchmarks/sleeptalk.py build/sleeptalk

# Records what .venv holds. torch's builds for CUDA bring their own matching libraries.
pins:
	{ grep '^#' pins.txt; $(BIN)/pip freeze --exclude-editable | sed 's/+.*//' | grep -Ev '^(nvidia|cuda|triton)'; } > pins.new
	mv pins.new pins.txt
