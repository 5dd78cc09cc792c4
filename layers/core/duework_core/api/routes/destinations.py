from contextlib import suppress
from urllib.parse import urlsplit

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import paging, requests, views
from duework_core.api.call import Cursor, Limit, PathName, current, replies, reply
from duework_core.api.responses import Destination, NewSecret, Page, SavedDestination
from duework_core.channels import addresses
from duework_core.domain.content import NOTICE_CHANNELS
from duework_core.domain.problems import invalid
from duework_core.settings import Settings
from duework_core.store import destinations, lanes

router = Router()


def _check_reachable(body: requests.PutDestination, settings: Settings) -> None:
    if (body.channel, False) in (("email", settings.email_enabled), ("sms", settings.sms_enabled)):
        parameter = "EmailEnabled" if body.channel == "email" else "SmsEnabled"
        raise invalid(f"channel: this stack has no right to send {body.channel}. Deploy it with {parameter}=true.")
    if body.url:
        # Only an early warning. The guard that counts runs on each address as it is dialled.
        parts = urlsplit(body.url)
        tls = parts.scheme == "https"
        host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname or ""
        allowed = tls
        with suppress(ValueError):
            allowed = addresses.is_allowed(host, tls=tls, private_ranges=settings.private_ranges)
        if not allowed:
            raise invalid("url: must be https, and public or within the stack's PrivateRanges parameter.")


@router.put("/v1/destinations/<name>", responses=replies(SavedDestination, {200: "Saved", 201: "Created"}))
def put_destination(name: PathName, body: requests.PutDestination) -> Response[SavedDestination]:
    """Create or replace a destination."""
    call = current.get()
    _check_reachable(body, call.runtime.settings)
    rate, on_unknown = (50, "retry") if body.channel in NOTICE_CHANNELS else (1, "hold")
    known = lanes.read([name])  # now, so that nothing can fail between the commit and the secret
    lane, created, secret = destinations.put(
        call.table,
        call.runtime.secrets,
        name,
        call.actor,
        body.secret,
        now=call.now(),
        channel=body.channel,
        url=body.url,
        sender=body.sender,
        rate_per_second=body.rate_per_second or rate,
        on_unknown=body.on_unknown or on_unknown,
    )
    saved = SavedDestination(**views.destination(lane, known), secret=secret if created else None)
    return reply(201 if created else 200, saved)


@router.get("/v1/destinations")
def list_destinations(limit: Limit = 100, cursor: Cursor = None) -> Page[Destination]:
    """List destinations by name."""
    known = lanes.read()
    last = str(paging.decode(cursor, "destinations")[1]) if cursor else ""
    found = [lane for lane in known.in_use() if lane.name > last]
    return Page[Destination](
        items=[Destination(**views.destination(lane, known)) for lane in found[:limit]],
        next_cursor=paging.encode(["destinations", found[limit - 1].name]) if found[limit:] else None,
    )


@router.get("/v1/destinations/<name>")
def get_destination(name: PathName) -> Destination:
    """Get a destination, without its secret."""
    known = lanes.read([name])
    return Destination(**views.destination(destinations.require(known, name), known))


@router.delete("/v1/destinations/<name>", responses=replies(None, {204: "Deleted"}))
def delete_destination(name: PathName) -> Response[None]:
    """Delete a destination that no unresolved reminder uses."""
    call = current.get()
    destinations.delete(call.table, call.runtime.secrets, name, call.actor, now=call.now())
    return Response(204)


@router.post("/v1/destinations/<name>/rotate-secret")
def rotate_secret(name: PathName, body: requests.RotateSecret) -> NewSecret:
    """Give a webhook a new secret. Earlier ones also sign for 24 hours."""
    call = current.get()
    secret = body.secret or destinations.make_secret()
    destinations.rotate(call.table, call.runtime.secrets, name, call.actor, secret, now=call.now())
    return NewSecret(secret=secret)
