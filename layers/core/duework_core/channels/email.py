"""Email through SES v2. SES builds the headers from fields, so no text can add one."""

from typing import Any

from duework_core.channels import provider
from duework_core.channels.outgoing import Outgoing
from duework_core.domain.outcomes import Outcome, Result

CODES: dict[str, Outcome] = {
    "LimitExceededException": "throttled",
    "AccountSuspendedException": "retryable",
    "MailFromDomainNotVerifiedException": "retryable",
    "NotFoundException": "retryable",
    "SendingPausedException": "retryable",
    "BadRequestException": "permanent",
    "MessageRejected": "permanent",
}


def send(outgoing: Outgoing, ses: Any) -> Result:
    message = outgoing.content["message"]

    def send_email() -> Result:
        answer = ses.send_email(
            FromEmailAddress=outgoing.lane.sender,
            Destination={"ToAddresses": [outgoing.content["recipient"]]},
            Content={
                "Simple": {
                    "Subject": {"Data": message["title"] or "Reminder", "Charset": "UTF-8"},
                    "Body": {"Text": {"Data": message["text"], "Charset": "UTF-8"}},
                }
            },
            EmailTags=[{"Name": "duework-id", "Value": outgoing.reminder.id}],
        )
        return Result("delivered", detail=answer["MessageId"])

    return provider.call(send_email, outgoing, CODES)
