# Run by `sam build`. uv installs Lambda's wheels on any machine, so the build needs no Docker.
LAYER_MACHINE ?= aarch64
PYTHON313 = uv run --quiet --no-project --python 3.13 python
TRIM = $(PYTHON313) trim_botocore.py
SITE = $(ARTIFACTS_DIR)/python

build-CoreLayer:
	@command -v uv >/dev/null || { echo "The layer is built with uv. Install it first: pipx install uv" >&2; exit 1; }
	uv pip install --quiet --python 3.13 --python-platform $(LAYER_MACHINE)-manylinux_2_34 \
		--only-binary :all: --require-hashes --link-mode copy -r requirements.txt --target "$(SITE)"
	cp -R duework_core "$(SITE)/"
	rm -rf "$(SITE)/bin"
	$(TRIM) "$(SITE)"
	find "$(SITE)" -name __pycache__ -prune -exec rm -rf {} +
# The layer is read-only, and zipping changes file times: without unchecked .pyc files, every cold start compiles.
	$(PYTHON313) -m compileall -q -j 0 --invalidation-mode unchecked-hash -s "$(ARTIFACTS_DIR)" -p /opt "$(SITE)"
