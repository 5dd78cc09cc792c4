"""What the three AWS channels share: one call, sorted by error code, since a throttle can be a 400."""

from collections.abc import Callable, Mapping

from botocore.exceptions import BotoCoreError, ClientError, ConnectTimeoutError, EndpointConnectionError

from duework_core.channels.outgoing import EXCERPT_CHARACTERS, Outgoing
from duework_core.domain.outcomes import Outcome, Result

_THROTTLES = ("Throttling", "ThrottlingException", "TooManyRequestsException")


def call(send: Callable[[], Result], outgoing: Outgoing, codes: Mapping[str, Outcome]) -> Result:
    try:
        return send()
    except (EndpointConnectionError, ConnectTimeoutError):
        return Result("retryable", "no_connection")
    except BotoCoreError:
        return Result("unknown", "connection_lost")
    except ClientError as error:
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
