PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
FLOWER := build/flower-venv
SITE_PACKAGES = $$($(BIN)/python -c "import sysconfig; print(sysconfig.get_path('purelib'))")

.PHONY: demo docs test test-slow test-flower lessons lint speed

demo: $(READY)
	@mkdir -p build/demo
	@$(BIN)/wflopt generate --family lognormal -n 30 --load 3000 --force --out build/demo/iid.json
	@$(BIN)/wflopt generate --family lognormal -n 8 --problem noniid --force --out build/demo/noniid.json
	@$(BIN)/wflopt generate --family equal-upload -n 8 --problem noniid --force --out build/demo/equal-upload.json
	@echo; echo "== iid: all devices hold the same kind of data. Who should take part?"
	@$(BIN)/wflopt compare build/demo/iid.json
	@echo; echo "== noniid: the devices hold different data, and all take part. In what order?"
	@$(BIN)/wflopt compare build/demo/noniid.json
	@echo; echo "== noniid with equal upload times, where the paper says that its Algorithm 2 is optimal"
	@$(BIN)/wflopt compare build/demo/equal-upload.json
	@echo; echo "Next, the same gaps over hundreds of fleets:  $(BIN)/wflopt bench"

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

test-slow: docs
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

test-flower: $(FLOWER)/ready
	$(FLOWER)/bin/pytest -q tests/examples/flower_run.py

lessons: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[lessons]"
	$(BIN)/wflopt lessons my-lessons
	$(BIN)/jupyter lab my-lessons

docs: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[docs]"
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs/site --doctree-dir build/doctrees . build/site
	cp build/site/README.html build/site/index.html
	@echo "Open build/site/index.html"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python .ci/lay_out.py build/lint
	cd build/lint && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p wflopt
	cd build/lint && PYTHONPATH=. ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

speed: $(READY)
	$(BIN)/python -m speed --reference tests/reference.json tests/selection.json \
		--rules tests/rules.json $(SPEED)

# Editors and mypy cannot follow pip's editable install, so the last steps give them links.
$(READY): pyproject.toml constraints.txt .ci/lay_out.py
	@$(PYTHON) -c "import sys; sys.exit('wflopt needs Python 3.11 or later: try make PYTHON=python3.11' if sys.version_info < (3, 11) else 0)"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python .ci/lay_out.py .venv/linked
	echo "$(CURDIR)/.venv/linked" > "$(SITE_PACKAGES)/wflopt-linked.pth"
	@touch $@

# Flower needs an older typer and rich than constraints.txt has, so it gets its own environment.
$(FLOWER)/ready: pyproject.toml constraints.txt Makefile
	$(PYTHON) -m venv $(FLOWER)
	grep -vE '^(typer|rich)==' constraints.txt > $(FLOWER)/constraints.txt
	$(FLOWER)/bin/python -m pip install --quiet --constraint $(FLOWER)/constraints.txt --editable . pytest flwr==1.42.0
	@touch $@
