"""The SQS messages, which hold no content. They are stored format."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import TypeVar

from duework_core.domain.keys import compact
from duework_core.runtime.aws import Aws
from duework_core.runtime.settings import BATCH_SIZE, Settings

FORMAT = 1
# Lambda cuts a chain of functions and queues at about 16 hops. From here on, work waits for the tick.
MOST_HOPS = 12


@dataclass(frozen=True)
class Work:
    """Tells a worker to look at one record."""

    kind: str
    id: str
    hops: int


@dataclass(frozen=True)
class Receipt:
    """An event of SES, as the template's ReceiptRule writes it to the work queue."""

    KIND = "receipt"

    id: str
    event: str
    bounce: str
    at: str


@dataclass(frozen=True)
class FollowUp:
    """Asks for a pass over one shard, or over one of its parts."""

    lane: str
    shard: int
    hops: int
    parts: int = 0  # 0 if no pass has looked yet
    part: int = 0
    past_millis: int = 0  # with past_pk, the row that it goes on from
    past_pk: str = ""


@dataclass(frozen=True)
class Message:
    id: str
    body: str
    receipt: str | None = None  # if it is ours to delete


M = TypeVar("M", Work, Receipt, FollowUp)


class UnreadableMessage(Exception):
    pass


def parse(kind: type[M], body: str) -> M:
    """Fields that a later release has added are passed over."""
    try:
        document = json.loads(body)
        given = [field for field in fields(kind) if field.name in document]
        if document["format"] == FORMAT and all(type(document[field.name]) is field.type for field in given):
            return kind(**{field.name: document[field.name] for field in given})
    except (ValueError, TypeError, KeyError):
        pass
    raise UnreadableMessage


class Queues:
    def __init__(self, settings: Settings, aws: Aws) -> None:
        self._settings = settings
        self._aws = aws

    def is_deep(self, url: str) -> bool:
        name = "ApproximateNumberOfMessages"
        answer = self._aws.client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=[name])
        return int(answer["Attributes"][name]) >= self._settings.deep_queue_messages

    def receive(self, url: str) -> list[Message]:
        """A short poll, since a long one could keep a worker that has finished alive, and billed, for a second."""
        answer = self._aws.client("sqs").receive_message(QueueUrl=url, MaxNumberOfMessages=BATCH_SIZE)
        return [Message(each["MessageId"], each["Body"], each["ReceiptHandle"]) for each in answer.get("Messages", [])]

    def delete(self, url: str, messages: list[Message]) -> None:
        entries = [{"Id": str(position), "ReceiptHandle": each.receipt} for position, each in enumerate(messages)]
        self._aws.client("sqs").delete_message_batch(QueueUrl=url, Entries=entries)

    def send(self, url: str, lane: str, delayed: Sequence[tuple[Work | FollowUp, int]]) -> list[int]:
        """Send up to ten messages, each with its delay in seconds. Returns the positions that SQS refused."""
        assert len(delayed) <= BATCH_SIZE
        entries = [
            {
                "Id": str(position),
                "MessageBody": compact({"format": FORMAT, **asdict(message)}),
                "DelaySeconds": delay,
                "MessageGroupId": lane,  # turns on fair queuing between lanes
            }
            for position, (message, delay) in enumerate(delayed)
        ]
        answer = self._aws.client("sqs").send_message_batch(QueueUrl=url, Entries=entries)
        return [int(entry["Id"]) for entry in answer.get("Failed", [])]
