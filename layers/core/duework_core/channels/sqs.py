"""Sends to one of the user's own SQS queues. A message is the same as a webhook's body."""

import hashlib
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Any

from duework_core.channels import provider
from duework_core.channels.channel import Channel, Outgoing, Send
from duework_core.domain.outcomes import Outcome, Result

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime
    from duework_core.runtime.settings import Settings

CODES: dict[str, Outcome] = {
    "RequestThrottled": "throttled",
    "KMS.ThrottlingException": "throttled",
    "InvalidMessageContents": "permanent",
    "InvalidParameterValue": "permanent",
}

_VALID_GROUP_ID = re.compile(r"[!-~]{1,128}")
# SQS refuses these two characters, so they are sent as JSON escapes.
_REFUSED_BY_SQS = {code: f"\\u{code:x}" for code in (0xFFFE, 0xFFFF)}


class Sqs(Channel):
    name = "sqs"
    required_fields = ("queue_url",)

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:
        url = options["queue_url"]
        endpoint = settings.queue_url.rsplit("/", 2)[0]
        queue = re.fullmatch(re.escape(endpoint) + r"/([0-9]{12})/([A-Za-z0-9_-]{1,80}(?:\.fifo)?)", url)
        if queue is None:
            raise ValueError(f"queue_url: must be a queue in the stack's region, as in {endpoint}/123456789012/orders")
        if url in (*settings.work_queue_urls, settings.pass_queue_url):
            raise ValueError("queue_url: that queue is duework's own")
        allowed = (arn.split(":", 4)[-1] for arn in settings.queue_arns.split(","))
        if not any(fnmatchcase(f"{queue[1]}:{queue[2]}", pattern) for pattern in allowed):
            raise ValueError("queue_url: this stack has no right to that queue. Add it to the QueueArns parameter")

    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send:
        sqs = provider.client(runtime, "sqs", outgoing)
        url = outgoing.options["queue_url"]
        request = {"QueueUrl": url, "MessageBody": outgoing.body.translate(_REFUSED_BY_SQS)}
        if url.endswith(".fifo"):
            request |= {
                "MessageDeduplicationId": outgoing.id,  # under the first one's id, SQS would drop a prompt replay
                "MessageGroupId": _group_id(outgoing.subject or outgoing.event_id),
            }

        def send_message() -> Result:
            return Result("delivered", detail=sqs.send_message(**request)["MessageId"])

        return partial(provider.call, send_message, outgoing, CODES)


def _group_id(subject: str) -> str:
    """Return the FIFO message group for a subject: the subject itself if SQS allows it, or else its hash."""
    return subject if _VALID_GROUP_ID.fullmatch(subject) else hashlib.sha256(subject.encode()).hexdigest()
