"""duework's own SQS messages, and the calls that send and receive them.

A message never holds a reminder's content. Messages outlive a deployment, so their format must stay compatible.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, TypeVar, get_origin

from duework_core.domain.keys import compact_json
from duework_core.runtime.aws import Aws
from duework_core.runtime.settings import BATCH_SIZE

FORMAT = 1


@dataclass(frozen=True)
class Work:
    """Tells a worker to look at one record."""

    kind: str
    id: str


@dataclass(frozen=True)
class Receipt:
    """A provider's event, as one of the template's two rules for receipts writes it to the work queue."""

    KIND = "receipt"

    id: str
    event: str
    bounce: str
    at: str
    complaint: str = ""  # its subtype
    final: str = ""  # of a text's event: "true" or "false"


@dataclass(frozen=True)
class PassRequest:
    """Asks for a pass over all of `shards`. If that is empty, it asks for a follow-up over `lane` and `shard`."""

    lane: str
    shard: int
    at: int = 0  # when it should run, in epoch milliseconds, or 0 for at once
    shards: list[Any] = field(default_factory=list)  # for each: its lane, its number and its old notes' minutes
    rivals: int = 1  # how many shards were handed out at the same time as `shards`
    others: list[Any] = field(default_factory=list)  # the lane and number of each shard that shares the follow-up
    is_slow: bool = False  # whether the follow-up's shards use the slow queue


@dataclass(frozen=True)
class Message:
    id: str
    body: str
    receipt: str | None = None  # set only if we polled for the message, and so must delete it ourselves


M = TypeVar("M", Work, Receipt, PassRequest)


class UnreadableMessage(Exception):
    pass


def parse(kind: type[M], body: str) -> M:
    """Parse a message, or raise UnreadableMessage. Fields that a later release has added are ignored."""
    try:
        document = json.loads(body)
        types = {each.name: get_origin(each.type) or each.type for each in fields(kind) if each.name in document}
        has_right_types = all(type(document[name]) is expected for name, expected in types.items())
        if document["format"] == FORMAT and has_right_types:
            return kind(**{name: document[name] for name in types})
    except (ValueError, TypeError, KeyError):
        pass
    raise UnreadableMessage


class Queues:
    def __init__(self, aws: Aws) -> None:
        self._aws = aws

    def receive(self, url: str) -> list[Message]:
        """Receive up to one batch, with a short poll.

        It can return nothing from a queue that has messages, so the caller must keep polling. A long poll could keep a
        worker that has finished alive, and billed, for another second.
        """
        answer = self._aws.client("sqs").receive_message(QueueUrl=url, MaxNumberOfMessages=BATCH_SIZE)
        return [Message(each["MessageId"], each["Body"], each["ReceiptHandle"]) for each in answer.get("Messages", [])]

    def delete(self, url: str, messages: list[Message]) -> None:
        entries = [{"Id": str(position), "ReceiptHandle": each.receipt} for position, each in enumerate(messages)]
        self._aws.client("sqs").delete_message_batch(QueueUrl=url, Entries=entries)

    def send(self, url: str, delayed: Sequence[tuple[Work | PassRequest, str, int]]) -> list[int]:
        """Send up to ten messages, each with its lane and its delay in seconds. Return the positions of any refused."""
        assert len(delayed) <= BATCH_SIZE
        entries = [
            {
                "Id": str(position),
                "MessageBody": compact_json({"format": FORMAT, **asdict(message)}),
                "DelaySeconds": delay,
                "MessageGroupId": lane,  # turns on fair queuing between lanes
            }
            for position, (message, lane, delay) in enumerate(delayed)
        ]
        answer = self._aws.client("sqs").send_message_batch(QueueUrl=url, Entries=entries)
        return [int(entry["Id"]) for entry in answer.get("Failed", [])]
