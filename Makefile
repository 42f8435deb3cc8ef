PYTHON ?= python3
BIN := .venv/bin
# Live tests mostly wait, so there are more workers than cores.
WORKERS ?= 10

.PHONY: run test test-unit lint bench generated previews constraints clean

run: .venv/.run ## Serve the pool in POOL=host, or else the simulated demo pool. More flags go in FLAGS
	@$(if $(POOL),,echo "No POOL=host given, so this is the simulated demo pool.")
	exec $(BIN)/htcondor-exporter $(if $(POOL),--pool '$(POOL)',--demo) $(FLAGS)

test: .venv/.dev ## Run every test, with real daemons where they can be had
	$(BIN)/python -m tests.live.install
	$(BIN)/pytest -n $(WORKERS) --dist worksteal

test-unit: .venv/.dev ## The quick loop: no daemons
	$(BIN)/pytest -n auto -m "not live"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev ## Measure speed and memory on real daemons. Scenarios and flags go in FLAGS
	$(BIN)/python -m bench $(FLAGS)

generated: .venv/.dev ## Write again every committed file that the code generates
	$(BIN)/htcondor-exporter rules > rules/htcondor.rules.yml
	$(BIN)/python tools/alert_reference.py
	$(BIN)/python -m grafana.builders
	$(BIN)/python tools/metric_reference.py > docs/metrics.md
	UPDATE_GOLDEN=1 $(BIN)/pytest --quiet tests/render/test_demo.py

previews: .venv/.dev grafana/node_modules ## Draw the dashboards into docs/images; needs Node.js 20 and Chromium
	$(BIN)/python -m grafana.preview docs/images

constraints: .venv/.dev
	sed -i '2,$$d' constraints.txt
	$(BIN)/pip freeze --exclude-editable >> constraints.txt

clean:
	rm -rf .venv build dist grafana/node_modules

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.run

grafana/node_modules: grafana/package-lock.json
	npm ci --prefix grafana
	@touch $@
