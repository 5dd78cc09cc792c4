"""Everything that ships to Lambda. Internal: callers use the HTTP API or the `duework` package."""

__version__ = "1.2.0"
