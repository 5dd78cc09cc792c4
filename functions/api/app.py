from typing import Any

from duework_core.start_up import uncollected

with uncollected():
    from duework_core import runtime
    from duework_core.api import app


def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
    return app.handle(runtime.from_environment(), event, context)
