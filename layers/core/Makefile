# Run by `sam build`. uv installs Lambda's wheels on any machine, so the build needs no Docker.
LAYER_MACHINE ?= aarch64
SERVICES = dynamodb events s3 sesv2 sns sqs ssm sts
SITE = $(ARTIFACTS_DIR)/python

build-CoreLayer:
	@command -v uv >/dev/null || { echo "The layer is built with uv. Install it first: pipx install uv" >&2; exit 1; }
	uv pip install --quiet --python 3.13 --python-platform $(LAYER_MACHINE)-manylinux_2_34 \
		--only-binary :all: --require-hashes --link-mode copy -r requirements.txt --target "$(SITE)"
	cp -R duework_core "$(SITE)/"
	rm -rf "$(SITE)/bin"
# botocore lists every service that it has each time it starts, and their models are most of the layer.
	cd "$(SITE)/botocore/data" && for service in */; do \
		case " $(SERVICES) " in *" $${service%/} "*) ;; *) rm -r "$$service" ;; esac; done
	find "$(SITE)" -name __pycache__ -prune -exec rm -rf {} +
# The layer is read-only, and zipping changes file times: without unchecked .pyc files, every cold start compiles.
	uv run --quiet --no-project --python 3.13 \
		python -m compileall -q -j 0 --invalidation-mode unchecked-hash -s "$(ARTIFACTS_DIR)" -p /opt "$(SITE)"
