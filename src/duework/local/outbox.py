"""Turns a request to SES, End User Messaging, EventBridge or a user's SQS queue into an entry of the outbox."""

import json
from typing import Any

Entry = dict[str, Any]


def entry_for(service: str, body: bytes) -> Entry:
    """Return what a request sends, without the fields that it leaves unset."""
    parse = {"sms-voice": _sms, "events": _bus_event, "sqs": _queue_message}.get(service, _email)
    return {name: value for name, value in parse(body).items() if value is not None}


def _sms(body: bytes) -> Entry:
    request = json.loads(body)
    return {
        "channel": "sms",
        "sender": request.get("OriginationIdentity"),
        "recipient": request["DestinationPhoneNumber"],
        "text": request["MessageBody"],
    }


def _bus_event(body: bytes) -> Entry:
    [event] = json.loads(body)["Entries"]
    return {"channel": "eventbridge", "type": event["DetailType"], "detail": json.loads(event["Detail"])}


def _queue_message(body: bytes) -> Entry:
    request = json.loads(body)
    return {
        "channel": "sqs",
        "queue_url": request["QueueUrl"],
        "body": json.loads(request["MessageBody"]),
        "group": request.get("MessageGroupId"),
        "deduplication_id": request.get("MessageDeduplicationId"),
    }


def _email(body: bytes) -> Entry:
    request = json.loads(body)
    email = request["Content"]["Simple"]
    return {
        "channel": "email",
        "sender": request["FromEmailAddress"],
        "reply_to": request.get("ReplyToAddresses", [None])[0],
        "recipient": request["Destination"]["ToAddresses"][0],
        "title": email["Subject"]["Data"],
        "text": email["Body"]["Text"]["Data"],
        "html": email["Body"].get("Html", {}).get("Data"),
    } | ({"headers": {each["Name"]: each["Value"] for each in email["Headers"]}} if "Headers" in email else {})
