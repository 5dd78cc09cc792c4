"""Sends signed HTTP requests with safe retries, for both the client and the console's proxy."""

import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import urllib3
from botocore.exceptions import BotoCoreError, ClientError
from urllib3.util import Retry

from duework.errors import error_for

if TYPE_CHECKING:
    import boto3

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def new_session() -> "boto3.Session":
    import boto3  # takes a third of a command's startup time, and the embedded stack does not need it

    return boto3.Session()


def describe_stack(stack: str, session: "boto3.Session") -> dict[str, str]:
    """Return a CloudFormation stack's parameters and outputs, by name."""
    try:
        [found] = session.client("cloudformation").describe_stacks(StackName=stack)["Stacks"]
    except (BotoCoreError, ClientError) as error:
        raise error_for(403, "stack_unreadable", f"Cannot read the stack {stack}: {error}") from None
    outputs = {each["OutputKey"]: each["OutputValue"] for each in found.get("Outputs", [])}
    if "ApiUrl" not in outputs:
        raise error_for(404, "not_found", f"The stack {stack} has no ApiUrl output. Is it a duework stack?")
    return {each["ParameterKey"]: each.get("ParameterValue", "") for each in found.get("Parameters", [])} | outputs


def url_of_stack(stack: str, session: "boto3.Session") -> str:
    return describe_stack(stack, session)["ApiUrl"]


class Transport:
    def __init__(
        self, url: str, session: "boto3.Session | None", retries: int, timeout_seconds: float, token: str | None = None
    ) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f"{url!r} is not a URL. Give the stack's ApiUrl output, or http://127.0.0.1:8600")
        self.url = url.rstrip("/").removesuffix("/v1")
        gateway_host = re.search(r"\.execute-api\.([a-z0-9-]+)\.amazonaws\.", parts.hostname)
        if gateway_host:
            token = None  # a token is for the embedded stack, and may have been left in the environment
        # The embedded stack is unsigned, so trying it needs no credentials.
        is_embedded = bool(token) or parts.hostname in _LOOPBACK
        if not session and not is_embedded:
            session = new_session()
        self._session = session
        self._region: str | None = None
        if gateway_host:
            self._region = gateway_host[1]
        elif session:
            self._region = session.region_name
        self._retries = retries
        self._headers = {"Content-Type": "application/json"}
        if token:
            self._headers["X-Duework-Token"] = token
        self._pool = urllib3.PoolManager(timeout=urllib3.Timeout(connect=5, read=timeout_seconds), maxsize=10)

    def send(
        self, method: str, target: str, body: bytes | None, *, repeatable: bool, traceparent: str | None = None
    ) -> urllib3.BaseHTTPResponse:
        """Send a request, with retries. One that is not `repeatable` is retried only if it cannot have arrived."""
        headers = self._headers
        if self._session:
            # botocore signs a query as it is spelled, and AWS checks it in its canonical spelling.
            path, mark, query = target.partition("?")
            target = path + mark + urlencode(parse_qsl(query, keep_blank_values=True), quote_via=quote)
            headers = self._signed(method, self.url + target, headers, body, self._session)
        # It is added after signing, because tracing libraries and proxies rewrite it.
        if traceparent and re.fullmatch(r"[ -~]{1,512}", traceparent):  # one that no header could hold is dropped
            headers = headers | {"traceparent": traceparent}
        retry = Retry(
            total=self._retries,
            read=None if repeatable else 0,
            other=0,
            allowed_methods=None,
            # API Gateway answers 500 by itself when Lambda refuses to run the function.
            status_forcelist=(429, 500, 502, 503, 504) if repeatable else (429,),
            respect_retry_after_header=repeatable,
            backoff_factor=0.2,
            backoff_jitter=0.2,
            raise_on_status=False,
        )
        try:
            return self._pool.request(method, self.url + target, body, headers=headers, retries=retry, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            cause = type(getattr(error, "reason", error)).__name__
            hint = "" if self._session else " Is `duework dev` running?"
            raise error_for(503, "unavailable", f"No answer from {self.url} ({cause}).{hint}") from error

    def reload_credentials(self) -> None:
        """Start a new session. A session reads a profile's keys only once, and the user may have renewed them."""
        if self._session:
            self._session = new_session()

    def _signed(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None, session: "boto3.Session"
    ) -> dict[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        try:
            credentials = session.get_credentials()
            frozen = credentials and credentials.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise error_for(403, "no_credentials", f"Cannot load AWS credentials: {error}") from None
        if not frozen or not self._region:
            detail = "Signing needs AWS credentials and a region. Set AWS_PROFILE and AWS_DEFAULT_REGION."
            raise error_for(403, "no_credentials", detail)
        request = AWSRequest(method, url, headers, body)
        SigV4Auth(frozen, "execute-api", self._region).add_auth(request)
        return dict(request.headers)
