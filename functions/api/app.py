"""The Lambda entry point that answers requests from API Gateway."""

from typing import Any

from duework_core.runtime.start_up import gc_paused

with gc_paused():
    from duework_core.api.app import handle
    from duework_core.runtime.services import from_environment
    from duework_core.store.binding import bind

    runtime = from_environment()
    bind(runtime.settings)


def handler(event: dict[str, Any], context: Any) -> Any:
    return handle(runtime, event, context)
