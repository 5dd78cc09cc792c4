"""The embedded stack: the deployed code, on moto, in one process. Needs the `local` extra."""
