"""SMS through SNS."""

from typing import Any

from duework_core.channels import provider
from duework_core.channels.outgoing import Outgoing
from duework_core.domain.outcomes import Outcome, Result

CODES: dict[str, Outcome] = {
    "Throttled": "throttled",
    "KMSThrottling": "throttled",
    "AuthorizationError": "retryable",
    "EndpointDisabled": "permanent",
    "InvalidParameter": "permanent",
    "ParameterValueInvalid": "permanent",
    "ValidationException": "permanent",
}


def send(outgoing: Outgoing, sns: Any) -> Result:
    def publish() -> Result:
        answer = sns.publish(
            PhoneNumber=outgoing.content["recipient"],
            Message=outgoing.content["message"]["text"],
            MessageAttributes={"AWS.SNS.SMS.SMSType": {"DataType": "String", "StringValue": "Transactional"}},
        )
        return Result("delivered", detail=answer["MessageId"])

    return provider.call(publish, outgoing, CODES)
