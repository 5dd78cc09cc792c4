"""A webhook's signing secrets and its own headers, which are both stored sealed."""

from urllib.parse import urlsplit

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api.call import Call, PathName, current
from duework_core.api.destinations.views import require
from duework_core.channels.webhook import make_secret
from duework_core.domain import keys
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.times import after, to_millis
from duework_core.models import destinations as models
from duework_core.runtime.secrets import SecretLost
from duework_core.store import earlier_formats
from duework_core.store.destinations import Destination
from duework_core.store.items import Item
from duework_core.store.lanes import read_lanes
from duework_core.store.writes import retry_lost_race, save

router = Router()

MAX_SECRETS = 10
OVERLAP_SECONDS = 24 * 3600  # for which a secret still signs after it has been replaced


@router.post("/v1/destinations/<name>/rotate-secret")
@retry_lost_race
def rotate_secret(name: PathName, body: models.RotateSecret) -> models.NewSecret:
    """Give a webhook a new secret. Earlier ones also sign for 24 hours."""
    call = current.get()
    destination = require(read_lanes(call.runtime, [name]), name)
    if not destination.secrets:
        raise Conflict("no_secret", f"Only a webhook has a secret, and {name} is {destination.channel}.")
    secret = body.secret or make_secret()
    if not is_newest(call, destination, secret):
        save_with_secret(call, destination, secret, call.audit("destination.rotate_secret", destination=name))
    return models.NewSecret(secret=secret)


def with_headers(
    call: Call, destination: Destination, headers: dict[str, str] | None, *, old_url: str | None
) -> Destination:
    """Return the destination with these headers sealed into it. None keeps those that it has."""
    stored = destination.headers
    if headers is None:
        if stored and urlsplit(destination.url)[:2] != urlsplit(old_url or "")[:2]:
            raise Invalid("headers: they would go to another host. Give them again, or {} to remove them.")
        return destination
    text = keys.compact_json(headers)
    if stored and _opened(call, *stored) == text:
        return destination
    row = destination.copy()
    row.sealed_headers = call.runtime.secrets.seal(destination.headers_id, text) if headers else None
    row.header_names = list(headers) or None
    return row


def is_newest(call: Call, destination: Destination, secret: str) -> bool:
    return secret == _opened(call, *destination.signing_secrets(call.now())[0])


def save_with_secret(call: Call, destination: Destination, secret: str | None, *others: Item) -> Destination:
    """Save a destination, with `secret` as its newest if one is given. Earlier ones then sign for one more day."""
    runtime = call.runtime
    now = call.now()
    row = destination.copy()
    row.updated_at = now
    if secret is None:
        return save(runtime, row, *others)
    signing = {id: sealed for id, sealed in destination.signing_secrets(now) if _opened(call, id, sealed)}
    if len(signing) >= MAX_SECRETS:
        raise Conflict("limit_reached", f"{MAX_SECRETS} secrets are signing. Each lapses a day after its rotation.")
    overlap_ends = to_millis(after(now, OVERLAP_SECONDS))
    new_id = runtime.token() + runtime.token()
    row.secrets = [(new_id, None), *((id, until or overlap_ends) for id, until in destination.secrets if id in signing)]
    row.sealed_secrets = {id: sealed for id, sealed in signing.items() if sealed}
    row.sealed_secrets[new_id] = runtime.secrets.seal(new_id, secret)
    row = save(runtime, row, *others)
    earlier_formats.discard_secrets(runtime, destination, row)
    return row


def _opened(call: Call, id: str, sealed: str | None) -> str | None:
    try:
        return earlier_formats.open_secret(call.runtime, id, sealed)
    except SecretLost:
        return None
