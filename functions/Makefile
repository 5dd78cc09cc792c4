# Run by `sam build`. SAM's own Python builder would need python3.13 on PATH, only to copy one file.
build-ApiFunction:
	cp api/app.py "$(ARTIFACTS_DIR)"
build-ReconcileFunction:
	cp reconcile/app.py "$(ARTIFACTS_DIR)"
build-DeliverFunction:
	cp deliver/app.py "$(ARTIFACTS_DIR)"
build-PurgeFunction:
	cp purge/app.py "$(ARTIFACTS_DIR)"
