PYTHON ?= python3
BIN = .venv/bin
CLIENT = clients/typescript
SEEDS ?= 2000
FIRST ?= 0
FUNCTION ?= reconcile

.PHONY: demo dev test lint lint-js long-test fuzz-test browser-test node-test deploy-test mutants soak soak-large soak-timers soak-replays soak-restores reach bench invoke package npm-package clients typescript lock

demo: .venv/.local
	@$(BIN)/duework demo

dev: .venv/.local
	$(BIN)/duework dev

invoke: .venv/.local
	$(BIN)/python scripts/invoke.py $(FUNCTION)

test: .venv/.dev
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lint-js: node_modules/.installed $(CLIENT)/node_modules/.installed
	npx eslint .
	cd $(CLIENT) && npm run -s lint

$(CLIENT)/node_modules/.installed: $(CLIENT)/package-lock.json
	cd $(CLIENT) && npm ci --no-audit --no-fund
	@touch $@

$(CLIENT)/test/node_modules/.installed: $(CLIENT)/test/package-lock.json
	cd $(CLIENT)/test && npm ci --no-audit --no-fund --ignore-scripts --prefer-offline
	@touch $@

node_modules/.installed: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

clients: typescript
	$(BIN)/python scripts/python_client.py > src/duework/generated.py

typescript: .venv/.dev $(CLIENT)/node_modules/.installed
	$(BIN)/python scripts/openapi.py | node $(CLIENT)/scripts/generate.js > $(CLIENT)/src/generated.ts
	$(BIN)/python scripts/template_types.py > $(CLIENT)/src/template.ts

npm-package: $(CLIENT)/node_modules/.installed
	mkdir -p dist && cd $(CLIENT) && npm pack --silent --pack-destination ../../dist

long-test: .venv/.dev
	@$(BIN)/python -m compileall -q src layers/core/duework_core  # the manual's examples start many processes
	$(BIN)/pytest -n auto --dist worksteal tests/long

fuzz-test: .venv/.dev
	$(BIN)/pytest tests/fuzz

browser-test: .venv/.dev node_modules/.installed
	$(BIN)/pytest tests/browser

node-test: .venv/.dev npm-package $(CLIENT)/test/node_modules/.installed
	$(BIN)/pytest tests/node

deploy-test: .tools/sam .tools/ministack .tools/ric npm-package
	$(BIN)/pytest tests/deploy

.PHONY: cdk-deploy-test outbox-demo
cdk-deploy-test: .tools/ministack npm-package
	$(BIN)/pytest tests/deploy/cdk_rehearsal.py

outbox-demo: .venv/.local npm-package
	@command -v pg_virtualenv >/dev/null || { echo "The outbox needs PostgreSQL: apt-get install postgresql" >&2; exit 1; }
	cd examples/outbox && npm install --no-audit --no-fund && PATH="$(CURDIR)/$(BIN):$$PATH" npm start

.PHONY: arm64-test iam-test
arm64-test: .venv/.dev .tools/sam .tools/arm64/.installed
	$(BIN)/pytest tests/arm64

.tools/arm64/.installed: tests/arm64/install
	$< $(@D)
	@touch $@

iam-test: .venv/.dev node_modules/.installed
	$(BIN)/pytest tests/iam

mutants: .venv/.dev
	$(BIN)/python -m tests.mutants

soak: .venv/.dev
	$(BIN)/python -m tests.simulation.run $(SEEDS) $(FIRST)

soak-large: SEEDS = 200
soak-large: .venv/.dev
	$(BIN)/python -m tests.simulation.run $(SEEDS) $(FIRST) large

soak-timers: SEEDS = 200
soak-timers: .venv/.dev
	$(BIN)/python -m tests.simulation.run $(SEEDS) $(FIRST) timers

soak-replays: SEEDS = 200
soak-replays: .venv/.dev
	$(BIN)/python -m tests.simulation.run $(SEEDS) $(FIRST) replays

soak-restores: SEEDS = 200
soak-restores: .venv/.dev
	$(BIN)/python -m tests.simulation.run $(SEEDS) $(FIRST) restores

reach: .venv/.dev
	$(BIN)/coverage erase
	$(BIN)/coverage run -m tests.simulation.run 200 0
	$(BIN)/coverage run -m tests.simulation.run 50 0 large
	$(BIN)/coverage combine -q && $(BIN)/coverage report -m

bench: .tools/sam .tools/ric .tools/peers
	$(BIN)/python -m benchmarks $(ONLY)

package: .venv/.local
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python scripts/package.py dist

lock: .venv/.dev
	$(BIN)/uv pip compile -q pyproject.toml --extra local --group dev --universal --python-version 3.11 \
		--no-header --no-annotate $(UPGRADE) -o requirements-dev.txt
	$(BIN)/uv pip compile -q --group layer -c requirements-dev.txt --python-version 3.13 \
		--no-header --no-annotate --generate-hashes -o layers/core/requirements.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "duework needs Python 3.11 or later: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c requirements-dev.txt uv

.venv/.local: pyproject.toml requirements-dev.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode -p .venv -c requirements-dev.txt -e '.[local]'
	@touch $@

.venv/.dev: .venv/.local
	$(BIN)/uv pip install -q --compile-bytecode -p .venv -r requirements-dev.txt
	@touch $@

# Each tool has an environment of its own: SAM CLI pins old versions, and the others must not see ours.
sam_PACKAGES = aws-sam-cli==1.170.0
ministack_PACKAGES = ministack==1.5.33 boto3 aws-sam-translator
ric_PACKAGES = awslambdaric
peers_PACKAGES = procrastinate dbos psycopg[binary] matplotlib

.tools/%: | .venv/.dev
	$(BIN)/uv venv -q --no-python-downloads --python 3.13 $@
	$(BIN)/uv pip install -q --compile-bytecode -p $@ $($*_PACKAGES) || { rm -rf $@; exit 1; }
