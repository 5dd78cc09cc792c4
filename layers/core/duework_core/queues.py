"""The SQS messages, which hold ids only. They are stored format."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from duework_core.aws import Aws
from duework_core.settings import BATCH_SIZE, Settings

# Lambda cuts a chain of functions and queues at about 16 hops. From here on, work waits for the tick.
MOST_HOPS = 8


class Work(BaseModel):
    """Tells a worker to look at one row."""

    format: Literal[1] = 1
    kind: Literal["reminder", "reservation"]
    id: str = Field(min_length=1, max_length=128)
    hops: int


class FollowUp(BaseModel):
    """Asks for a pass over one shard."""

    format: Literal[1] = 1
    lane: str
    shard: int
    hops: int


class Queues:
    def __init__(self, settings: Settings, aws: Aws) -> None:
        self._settings = settings
        self._aws = aws

    def is_deep(self, url: str) -> bool:
        name = "ApproximateNumberOfMessages"
        answer = self._aws.client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=[name])
        return int(answer["Attributes"][name]) >= self._settings.deep_queue_messages

    def send(self, url: str, lane: str, delayed: Sequence[tuple[Work | FollowUp, int]]) -> list[int]:
        """Send up to ten messages, each with its delay in seconds. Returns the positions that SQS refused."""
        assert len(delayed) <= BATCH_SIZE
        entries = [
            # The group turns on fair queuing between lanes.
            {
                "Id": str(n),
                "MessageBody": body.model_dump_json(),
                "DelaySeconds": delay,
                "MessageGroupId": lane,
            }
            for n, (body, delay) in enumerate(delayed)
        ]
        answer = self._aws.client("sqs").send_message_batch(QueueUrl=url, Entries=entries)
        return [int(entry["Id"]) for entry in answer.get("Failed", [])]
