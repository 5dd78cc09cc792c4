"""The embedded stack, which runs the deployed code on moto in one process and needs the `local` extra."""
