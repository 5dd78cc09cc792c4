"""Sends email through SES v2. SES builds the headers from separate fields, so no text can inject a header."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from email.header import Header
from email.utils import formataddr, unquote
from typing import TYPE_CHECKING, Any

from duework_core.channels import provider
from duework_core.channels.channel import HumanChannel, Outgoing, Send, without_invisibles
from duework_core.domain.outcomes import Outcome, Result

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime
    from duework_core.runtime.settings import Settings

CODES: dict[str, Outcome] = {
    "LimitExceededException": "throttled",
    "AccountSuspendedException": "retryable",
    "MailFromDomainNotVerifiedException": "retryable",
    "NotFoundException": "retryable",
    "SendingPausedException": "retryable",
    "BadRequestException": "permanent",
    "MessageRejected": "permanent",
}

MAX_TITLE_CHARACTERS = 256

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
# Releases before 2.0 stored any address in this form without checking it, such as a@b.local.
_UNCHECKED_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@([A-Za-z0-9-]+\.)+[A-Za-z0-9-]{{2,}}")
_NAMED = re.compile(r"([^<>]*)<([^<>]*)>")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Email(HumanChannel):
    name = "email"
    required_fields = ("sender",)
    optional_fields = ("reply_to",)

    def address(self, text: str) -> str:
        return _mailbox(text, _ascii_address)

    def stored_address(self, text: str) -> str:
        return _mailbox(text, lambda bare: bare if _UNCHECKED_ADDRESS.fullmatch(bare) else _ascii_address(bare))

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:
        for field in filter(options.get, self.fields):
            try:
                self.address(options[field])
            except ValueError as error:
                raise ValueError(f"{field}: {error}") from None
        super().check_destination(options, settings)

    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send:
        ses = provider.client(runtime, "sesv2", outgoing)
        message = outgoing.content["message"]
        settings = runtime.settings
        parts = {"Text": message["text"], "Html": message.get("html")}
        body = {part: {"Data": text, "Charset": "UTF-8"} for part, text in parts.items() if text}
        email: dict[str, Any] = {"Subject": {"Data": _subject(message["title"]), "Charset": "UTF-8"}, "Body": body}
        if url := message.get("unsubscribe_url"):  # as RFC 8058 asks
            email["Headers"] = [
                {"Name": "List-Unsubscribe", "Value": f"<{url}>"},
                {"Name": "List-Unsubscribe-Post", "Value": "List-Unsubscribe=One-Click"},
            ]
        request = {
            "FromEmailAddress": self.stored_address(outgoing.options["sender"]),
            "Destination": {"ToAddresses": [outgoing.content["recipient"]]},
            "Content": {"Simple": email},
            "EmailTags": [
                {"Name": "duework-id", "Value": outgoing.id},
                {"Name": "duework-stack", "Value": settings.stack},
            ],
        }
        if reply_to := outgoing.options["reply_to"]:
            request["ReplyToAddresses"] = [self.stored_address(reply_to)]
        if settings.email_configuration_set:
            request["ConfigurationSetName"] = settings.email_configuration_set

        def send_email() -> Result:
            return Result("delivered", detail=ses.send_email(**request)["MessageId"])

        return lambda: _retry_if_unverified(provider.call(send_email, outgoing, CODES))


def _mailbox(text: str, in_ascii: Callable[[str], str]) -> str:
    """Return an address and any display name as a header holds them. `in_ascii` converts the address itself."""
    # A person's name may need its joiners, so only what follows it is cleaned.
    before, bracket, rest = text.partition("<")
    named = _NAMED.fullmatch(before + bracket + without_invisibles(rest).strip())
    name, address = (named[1], named[2]) if named else ("", without_invisibles(text))
    name = name.strip() if without_invisibles(name).strip() else ""
    is_quoted = name != unquote(name)
    if not is_quoted and re.search("@.*[,;]", name):
        raise ValueError("must be one address, not a list")
    name = unquote(name)
    address = in_ascii(address.strip())
    if name.isascii():
        return formataddr((name, address))
    return f"{Header(name, 'utf-8').encode(linesep='')} <{address}>"


def _ascii_address(address: str) -> str:
    """Validate an address, and return it with its domain in ASCII."""
    from email_validator import EmailNotValidError, validate_email

    try:  # SES takes only ASCII before the @. An application's own tests may use a .test domain.
        valid = validate_email(address, check_deliverability=False, allow_smtputf8=False, test_environment=True)
    except EmailNotValidError as error:
        form = "must be one email address, as in a@example.com or Support <a@example.com>"
        raise ValueError(f"{form}. {str(error).rstrip('.')}") from None
    return str(valid.ascii_email)


def _subject(title: str | None) -> str:
    words = " ".join(_CONTROL.sub("", title or "").split()) or "Reminder"
    return words if len(words) <= MAX_TITLE_CHARACTERS else words[: MAX_TITLE_CHARACTERS - 1] + "…"


def _retry_if_unverified(result: Result) -> Result:
    """Make a rejection retryable if its cause is an unverified address, which an operator can still verify.

    SES uses the same error code for bad content, which is permanent.
    """
    is_unverified = result.reason == "MessageRejected" and "not verified" in (result.detail or "")
    return replace(result, outcome="retryable") if is_unverified else result
