PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
DATA ?= $(wildcard ../shared/data)
SETS ?= $(wildcard ../shared/sets)
PEERS := benchmarks/.cache
SWEEP := PATH="$(CURDIR)/$(PEERS)/r/bin:$$PATH" ADELIE_PYTHON=$(PEERS)/adelie/bin/python $(BIN)/python benchmarks/sweep.py

.PHONY: demo test docs-check lint wheel-check bench stats pictures

demo: $(READY)  ## Write diabetes-report/ from an example
	$(BIN)/reportgen run examples/diabetes.csv

test: $(READY)
	sh scripts/system-packages.sh test
	$(BIN)/python -m pytest -n 2 --dist loadfile -q -m "not docs"

docs-check: $(READY)  ## Run the manual's commands and the example notebook as they stand
	$(BIN)/python -m pytest -n 2 -q -m docs tests/test_docs.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(READY)  ## Install the built wheel apart, and run it from another folder
	sh scripts/wheel-check.sh

bench: $(READY)  ## About two hours, on an otherwise idle machine
	sh benchmarks/install-peers.sh $(PEERS)
	$(SWEEP)
	$(SWEEP) map
	$(BIN)/python benchmarks/end_to_end.py
	$(BIN)/python benchmarks/shapes.py
	$(BIN)/python benchmarks/features.py
	$(if $(DATA),$(BIN)/python benchmarks/public.py --data $(DATA) $(if $(SETS),--sets $(SETS)))
	$(BIN)/python benchmarks/batch.py
	$(BIN)/python benchmarks/streaming.py

stats: $(READY)  ## The simulations; with the public data sets, also their accuracy and an audit
	$(BIN)/python benchmarks/statistics_check.py $(if $(DATA),--data $(DATA))
	$(BIN)/python benchmarks/drift.py
	$(BIN)/python benchmarks/early_ends.py
	$(if $(SETS),$(BIN)/python benchmarks/accuracy.py $(SETS))
	$(if $(SETS),$(BIN)/python benchmarks/accuracy.py $(SETS) --task classes --splits 3)
	$(BIN)/python benchmarks/audit.py $(if $(DATA),--data $(DATA)) $(if $(SETS),--sets $(SETS))

pictures: $(READY)  ## Redraw the README's pictures
	$(BIN)/python docs/redraw.py

$(READY): pyproject.toml constraints.txt
	sh scripts/system-packages.sh run $(PYTHON)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@
