"""Email through SES v2. SES builds the headers from fields, so no text can add one."""

import re
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from duework_core.channels import provider
from duework_core.channels.channel import Outgoing, Send, ToPeople
from duework_core.domain.content import Content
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

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@([A-Za-z0-9-]+\.)+[A-Za-z0-9-]{{2,}}")


class Email(ToPeople):
    name = "email"
    needs = ("sender",)

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:
        named = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9 '&-]* <(.*)>", options["sender"])
        if not _ADDRESS.fullmatch(named[1] if named else options["sender"]):
            raise ValueError("sender: must be an ASCII address, as in a@example.com or Support <a@example.com>")
        super().check_destination(options, settings)

    def check_content(self, rendered: Content) -> None:
        if not _ADDRESS.fullmatch(rendered["recipient"] or ""):
            raise ValueError("recipient: an email destination needs one bare ASCII address, as in a@example.com")
        super().check_content(rendered)

    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send:
        ses, message = runtime.aws.client("sesv2"), outgoing.content["message"]
        request = {
            "FromEmailAddress": outgoing.options["sender"],
            "Destination": {"ToAddresses": [outgoing.content["recipient"]]},
            "Content": {
                "Simple": {
                    "Subject": {"Data": message["title"] or "Reminder", "Charset": "UTF-8"},
                    "Body": {"Text": {"Data": message["text"], "Charset": "UTF-8"}},
                }
            },
            "EmailTags": [{"Name": "duework-id", "Value": outgoing.id}],
        }

        def send_email() -> Result:
            return Result("delivered", detail=ses.send_email(**request)["MessageId"])

        return partial(provider.call, send_email, outgoing, CODES)
