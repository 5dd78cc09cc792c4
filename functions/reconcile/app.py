"""The Lambda entry point for the scheduler, which finds due work and hands it to the workers."""

from typing import Any

from duework_core.runtime.start_up import gc_paused

with gc_paused():
    from duework_core.duties.reconcile import handle
    from duework_core.runtime.services import from_environment
    from duework_core.store.binding import bind

    runtime = from_environment()
    bind(runtime.settings)


def handler(event: dict[str, Any], context: Any) -> Any:
    return handle(runtime, event, context)
