from typing import Any

from duework_core.start_up import uncollected

with uncollected():
    from duework_core import purge, runtime


def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
    return purge.handle(runtime.from_environment(), event, context)
