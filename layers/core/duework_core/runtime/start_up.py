import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """What a cold start loads lives for good, so looking for garbage in it only delays the first call."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
