"""What the AWS channels share: one call, sorted by error code, since a throttle can be a 400."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from botocore import exceptions

from duework_core.channels.channel import EXCERPT_CHARACTERS, Outgoing, Send
from duework_core.domain.outcomes import Outcome, Result

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime

_THROTTLES = ("Throttling", "ThrottlingException", "TooManyRequestsException")
# botocore's other errors, such as for a bad parameter or missing credentials, come before it sends.
_AFTER_SENDING = (
    exceptions.HTTPClientError,
    exceptions.SSLError,
    exceptions.IncompleteReadError,
    exceptions.ChecksumError,
)


def client(runtime: "Runtime", service: str, outgoing: Outgoing) -> Any:
    """A reset on a connection that went stale looks like a lost answer, which under `hold` would page someone."""
    return runtime.aws.provider(service, reuses_connections=outgoing.on_unknown != "hold")


def call(send: Send, outgoing: Outgoing, codes: Mapping[str, Outcome]) -> Result:
    try:
        return send()
    except _AFTER_SENDING:
        return Result("unknown", "connection_lost")
    except exceptions.ConnectionError:
        return Result("retryable", "no_connection")
    except exceptions.BotoCoreError as error:
        return Result("retryable", "not_prepared", type(error).__name__)
    except exceptions.ClientError as error:
        fault = error.response.get("Error", {})
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
        return refusal(fault.get("Code", ""), fault.get("Message", ""), status, outgoing, codes)


def refusal(code: str, message: str, status: int, outgoing: Outgoing, codes: Mapping[str, Outcome]) -> Result:
    """A code that nobody has listed is retried: an operator can mend a right or a setting."""
    detail = message[:EXCERPT_CHARACTERS]
    if code in _THROTTLES:
        return Result("throttled", code, detail)
    if code in codes:
        return Result(codes[code], code, detail)
    return outgoing.server_error(status, code, detail)
