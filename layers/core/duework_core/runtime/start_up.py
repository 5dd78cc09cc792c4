"""Shortens a function's cold start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pause garbage collection, and then exempt everything loaded so far from later collections.

    What a cold start loads lives as long as the process, so searching it for garbage only delays the first call.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
