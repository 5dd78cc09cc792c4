"""Makes the AWS call for a channel, and classifies its result.

Errors are classified by their code and not by their HTTP status, since a throttle can be a 400.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from botocore import exceptions

from duework_core.channels.channel import EXCERPT_CHARACTERS, Outgoing, Send
from duework_core.domain.outcomes import Outcome, Result

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime

_THROTTLES = ("Throttling", "ThrottlingException", "TooManyRequestsException")
# After one of these, the request may have arrived. botocore raises its other errors, such as for a bad parameter or
# for missing credentials, before it sends.
_AFTER_SENDING = (
    exceptions.HTTPClientError,
    exceptions.SSLError,
    exceptions.IncompleteReadError,
    exceptions.ChecksumError,
)


def client(runtime: "Runtime", service: str, outgoing: Outgoing) -> Any:
    """Return the AWS client to send with. Under `on_unknown: hold`, it opens a new connection for each call.

    A reset on a stale connection looks like a lost response, which under `hold` would page someone.
    """
    return runtime.aws.provider(service, reuses_connections=outgoing.on_unknown != "hold")


def call(send: Send, outgoing: Outgoing, codes: Mapping[str, Outcome]) -> Result:
    """Run `send`, and turn any error of botocore's into a Result. `codes` gives the outcome of each error code."""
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
        cause = str(error.response.get("Reason") or fault.get("Code", ""))  # a reason is the finer of the two
        return classify(cause, fault.get("Message", ""), status, outgoing, codes)


def classify(code: str, message: str, status: int, outgoing: Outgoing, codes: Mapping[str, Outcome]) -> Result:
    """Return the Result for an AWS error code.

    An unlisted code is not permanent, because an operator may be able to fix a permission or a setting.
    """
    detail = message[:EXCERPT_CHARACTERS]
    if code in _THROTTLES:
        return Result("throttled", code, detail)
    if code in codes:
        return Result(codes[code], code, detail)
    return outgoing.server_error(status, code, detail)
