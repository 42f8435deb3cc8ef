# HTCondor has no wheel for the newest Python, and Enterprise Linux's python3 is too old.
FITS := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do $$p -c '$(FITS)' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
# Live tests mostly wait, so there are more workers than cores.
WORKERS ?= 12
MARKS := not nightly
# The tests start the exporter hundreds of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE
# The unit tests use the cores while the live tests wait.
SIDE_BY_SIDE = \
	echo "The unit tests and the live tests run side by side. Each half reports when it ends, which takes minutes."; \
	echo "As root on Debian, HTCondor, Prometheus and a few tools are unpacked into $${LIVE_CACHE:-/var/tmp/htcondor-exporter-live}."; \
	echo "The host's own packages stay as they are."; \
	$(MAKE) --no-print-directory --jobs 2 --keep-going --output-sync test-live test-unit

.PHONY: run test test-all test-nightly test-unit test-live healthy-pools lint bench packages generated previews constraints clean

run: .venv/.run ## Serve the pool in POOL=host, or else the simulated demo pool. More flags go in FLAGS
	@$(if $(POOL),,echo "No POOL=host given, so this is the simulated demo pool.")
	exec $(BIN)/htcondor-exporter $(if $(POOL),--pool '$(POOL)',--demo) $(FLAGS)

test: .venv/.dev ## The unit tests, the scenarios, and the chief tests on real daemons where those can be had
	@$(SIDE_BY_SIDE)

test-all: .venv/.dev ## Those and the nightly ones, which need the programs that `.ci/run --all` installs
	@$(SIDE_BY_SIDE) MARKS= INSTALL_FLAGS=--all

test-nightly: .venv/.dev ## Only what `make test` leaves out
	@$(SIDE_BY_SIDE) MARKS=nightly INSTALL_FLAGS=--all

test-unit: .venv/.dev ## The quick loop: no daemons
	$(BIN)/pytest -n auto --dist worksteal --ignore tests/live -m "$(MARKS)"

test-live: .venv/.dev ## Only the tests on real daemons
	$(BIN)/python -m tests.live.install $(INSTALL_FLAGS)
	$(BIN)/pytest -n $(WORKERS) --maxschedchunk 1 tests/live -m "$(MARKS)"

healthy-pools: .venv/.dev ## Watch generated pools on real daemons, and fail on any alert. Flags go in FLAGS
	$(BIN)/python -m tests.live.healthy $(or $(SEEDS),1-100) $(FLAGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev ## Measure speed and memory on real daemons. Scenarios and flags go in FLAGS
	$(BIN)/python -m bench $(FLAGS)

packages: .venv/.run ## Build a deb and an RPM into dist/; needs dpkg-deb and rpmbuild. Choices go in FLAGS
	$(BIN)/python deploy/packages/build.py $(FLAGS)

generated: .venv/.dev ## Write again every committed file that the code generates
	$(BIN)/htcondor-exporter rules > rules/htcondor.rules.yml
	$(BIN)/python tools/alert_reference.py
	$(BIN)/python -m grafana.builders
	$(BIN)/python tools/metric_reference.py > docs/metrics.md
	UPDATE_GOLDEN=1 $(BIN)/pytest --quiet tests/render/test_demo.py tests/scenarios/test_time_to_alert.py

previews: .venv/.dev grafana/node_modules ## Draw the dashboards into docs/images; needs Node.js 20 and Chromium
	$(BIN)/python -m grafana.preview docs/images

constraints: .venv/.dev
	sed -i '2,$$d' constraints.txt
	$(BIN)/pip freeze --exclude-editable >> constraints.txt

clean:
	rm -rf .venv build dist grafana/node_modules

$(BIN)/python:
	@$(or $(PYTHON),false) -c '$(FITS)' || { echo "Python 3.11 to 3.14 is needed. Install one, such as python3.12, or name it as PYTHON=PATH." >&2; exit 1; }
	@echo "Installing the Python packages of constraints.txt into .venv."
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
