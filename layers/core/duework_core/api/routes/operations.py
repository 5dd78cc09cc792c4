"""The routes for the status, the switches and the audit trail."""

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import restores, status, switches
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import AuditEntry, Destination, Page, RestoreFinish, Status, Switch
from duework_core.api.call import Cursor, Limit, QueryName, current
from duework_core.api.requests.common import Bulk
from duework_core.api.requests.destinations import Scope, SetRate

router = Router()


@router.get("/v1/status")
def get_status(prefix: QueryName = None, destination: QueryName = None, worst_first: bool = False) -> Status:
    """The age of the oldest due work, and how each destination stands: all, one, or those that start with `prefix`."""
    return status.get(current.get(), prefix=prefix, name=destination, worst_first=worst_first)


@router.post("/v1/pause")
def pause(body: Scope) -> Switch:
    """Stop claims and sends. Holds still expire, and the age still grows."""
    return switches.pause(current.get(), body.destination)


@router.post("/v1/resume")
def resume(body: Scope) -> Switch:
    """Resume one destination and clear its throttle and health, or lift every pause."""
    return switches.resume(current.get(), body.destination)


@router.post("/v1/rate")
def set_rate(body: SetRate) -> Page[Destination]:
    """Change the rate of one destination, or of a page of them."""
    return switches.set_rate(current.get(), body.destination, body.rate_per_second, Paging(cursor=body.cursor))


@router.post("/v1/restore/finish")
def finish_restore(body: Bulk) -> RestoreFinish:
    """Settle a page of what the old stack may have sent. The last page ends the restore, and work goes out again."""
    return restores.finish(current.get(), Paging(body.limit, body.cursor), dry_run=body.dry_run)


@router.get("/v1/audit")
def list_audit(limit: Limit = 100, cursor: Cursor = None) -> Page[AuditEntry]:
    """Operator actions and purge summaries, newest first."""
    return status.audit(current.get(), Paging(limit, cursor))
