"""Builds Lambda's events and context in the shapes that AWS sends."""

import base64
import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs

from duework.local.queue import Message
from duework.local.resources import ACCOUNT, REGION, STACK
from duework_core.domain.times import second_of, stamp, to_millis

Event = dict[str, Any]


@dataclass(frozen=True)
class Context:
    remaining_millis: int

    def get_remaining_time_in_millis(self) -> int:
        return self.remaining_millis


def http(method: str, target: str, body: bytes, now: datetime, traceparent: str | None = None) -> Event:
    path, _, query = target.partition("?")
    parameters = {name: ",".join(values) for name, values in parse_qs(query, keep_blank_values=True).items()}
    return {
        "version": "2.0",
        "routeKey": "ANY /v1/{proxy+}",
        "rawPath": path,
        "rawQueryString": query,
        "headers": {"content-type": "application/json"} | ({"traceparent": traceparent} if traceparent else {}),
        **({"queryStringParameters": parameters} if parameters else {}),
        "requestContext": {
            "accountId": ACCOUNT,
            "authorizer": {"iam": {"accountId": ACCOUNT, "userArn": f"arn:aws:iam::{ACCOUNT}:user/local"}},
            "http": {"method": method, "path": path, "protocol": "HTTP/1.1", "sourceIp": "127.0.0.1"},
            "requestId": "local",
            "stage": "$default",
            "timeEpoch": to_millis(now),
        },
        "body": base64.b64encode(body).decode(),
        "isBase64Encoded": True,
    }


def tick(now: datetime) -> Event:
    return {
        "version": "0",
        "detail-type": "Scheduled Event",
        "source": "aws.scheduler",
        "account": ACCOUNT,
        "time": stamp(now),
        "region": REGION,
        "resources": [f"arn:aws:scheduler:{REGION}:{ACCOUNT}:schedule/default/{STACK}-tick"],
        "detail": "{}",
    }


def sqs(url: str, messages: list[Message]) -> Event:
    records = [
        {
            "messageId": message.id,
            "receiptHandle": message.id,
            "body": message.body,
            "attributes": {"ApproximateReceiveCount": str(message.receives)},
            "messageAttributes": {},
            "md5OfBody": hashlib.md5(message.body.encode(), usedforsecurity=False).hexdigest(),
            "eventSource": "aws:sqs",
            "eventSourceARN": f"arn:aws:sqs:{REGION}:{ACCOUNT}:{url.rpartition('/')[2]}",
            "awsRegion": REGION,
        }
        for message in messages
    ]
    return {"Records": records}


def ttl_removal(pk: str, sk: str, sequence: int, now: datetime) -> Event:
    return {
        "eventID": f"{sequence:032x}",
        "eventName": "REMOVE",
        "eventVersion": "1.1",
        "eventSource": "aws:dynamodb",
        "awsRegion": REGION,
        "dynamodb": {
            "ApproximateCreationDateTime": second_of(now),
            "Keys": {"pk": {"S": pk}, "sk": {"S": sk}},
            "SequenceNumber": f"{sequence:021}",
            "SizeBytes": len(pk + sk) + 4,
            "StreamViewType": "KEYS_ONLY",
        },
        "userIdentity": {"type": "Service", "principalId": "dynamodb.amazonaws.com"},
        "eventSourceARN": f"arn:aws:dynamodb:{REGION}:{ACCOUNT}:table/{STACK}/stream/2026-01-01T00:00:00.000",
    }


def passes_filter(pattern: Any, value: Any) -> bool:
    """Return whether a value matches a Lambda event filter. Only what the template uses works: values and prefixes."""
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(passes_filter(part, value.get(name)) for name, part in pattern.items())
    return any(str(value).startswith(rule["prefix"]) if isinstance(rule, dict) else rule == value for rule in pattern)
