"""Everything that ships to Lambda. Internal: callers use the HTTP API or the `duework` package."""

__version__ = "2.0.0"
