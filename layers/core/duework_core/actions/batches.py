"""Running a batch: each item gets its own result, and one that fails spoils no other."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from duework_core.actions.call import Call

T = TypeVar("T")
V = TypeVar("V")


def run_each(
    call: Call, items: Sequence[T], action: Callable[[T], V], *, key: Callable[[T], str]
) -> list[V | Exception]:
    """Run the items in parallel, and return each one's result or error. Items that share a key run in their order."""
    results: dict[int, V | Exception] = {}

    def run_in_order(positions: list[int]) -> None:
        for position in positions:
            try:
                results[position] = action(items[position])
            except Exception as error:
                results[position] = error

    by_key: dict[str, list[int]] = defaultdict(list)
    for position, item in enumerate(items):
        by_key[key(item)].append(position)
    call.runtime.threads.each(run_in_order, list(by_key.values()))
    return [results[position] for position in range(len(items))]
