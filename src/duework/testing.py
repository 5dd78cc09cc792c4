"""A pytest plugin. Put `pytest_plugins = ["duework.testing"]` in conftest.py. Needs the `local` extra."""

from collections.abc import Iterator

import pytest

from duework.local.receiver import Delivery, Receiver
from duework.local.sandbox import Sandbox

__all__ = ["Delivery", "Receiver", "Sandbox", "duework_sandbox"]


@pytest.fixture
def duework_sandbox() -> Iterator[Sandbox]:
    """An empty embedded stack, whose clock stands at 2026-10-24T14:00:00Z until it is advanced."""
    with Sandbox() as sandbox:
        yield sandbox
