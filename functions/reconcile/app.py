from typing import Any

from duework_core.start_up import uncollected

with uncollected():
    from duework_core import reconcile, runtime


def handler(event: dict[str, Any], context: Any) -> None:
    reconcile.handle(runtime.from_environment(), event, context)
