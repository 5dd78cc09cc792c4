"""AWS, in this process. moto answers most of it, and the queues are our own."""

import hashlib
import json
import os
import threading
import uuid
from dataclasses import dataclass
from datetime import datetime
from email.utils import parseaddr
from random import Random
from typing import Any
from urllib.parse import parse_qsl, unquote

from botocore.awsrequest import AWSPreparedRequest
from botocore.compat import HTTPHeaders
from botocore.exceptions import ReadTimeoutError
from moto.backends import get_backend
from moto.core.botocore_stubber import BotocoreStubber
from moto.core.model_instances import reset_model_data

from duework.local import answers, resources
from duework.local.disk import Disk
from duework.local.dynamo import Dynamo
from duework.local.keeping import Keeper
from duework.local.queue import Queue
from duework.local.resources import ACCOUNT, REGION
from duework_core.domain.times import after, stamp
from duework_core.runtime.clock import Clock
from duework_core.runtime.settings import BATCH_SIZE, Settings

Reply = tuple[int, dict[str, str], bytes]

_JSON = {"Content-Type": "application/x-amz-json-1.0"}
RECEIPT_SECONDS = 2


@dataclass(frozen=True)
class Call:
    service: str  # its signing name
    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes

    @property
    def operation(self) -> str:
        """For the JSON protocols."""
        return self.headers.get("x-amz-target", "").rpartition(".")[2]


def json_reply(status: int, body: object) -> Reply:
    return status, _JSON, json.dumps(body).encode()


class Emulator:
    def __init__(self, settings: Settings, clock: Clock, disk: Disk | None = None) -> None:
        self.settings = settings
        self.clock = clock
        self.lock = threading.RLock()  # moto's conditional writes are not atomic across threads
        self.changed = threading.Event()
        self.keep = Keeper(self, disk)
        self._batch_sizes = Random(0)
        self._moto = BotocoreStubber()
        self._account = os.environ.get("MOTO_ACCOUNT_ID", ACCOUNT)
        self._start_empty()
        self.keep.restore()

    def _start_empty(self) -> None:
        settings = self.settings
        self.outbox: list[dict[str, Any]] = []
        self.stream: list[dict[str, Any]] = []  # removals that the purge has not taken yet
        self.script = answers.Script()
        visibility = resources.VISIBILITY_TIMEOUTS * settings.function_timeout_seconds
        urls = (*settings.work_queue_urls, settings.pass_queue_url)
        self.queues = {url: Queue(visibility) for url in urls}
        self._create_resources()
        self.dynamo = Dynamo(self.backend("dynamodb"), settings.table)

    def reset(self) -> None:
        with self.lock:
            self.keep.clear()
            self._start_empty()
            self.keep.clock()

    def batch_size(self, most: int) -> int:
        """SQS and Lambda's pollers take a batch size only as a ceiling."""
        return self._batch_sizes.randint(1, most)

    def backend(self, service: Any) -> Any:
        return get_backend(service)[self._account]["aws" if service == "s3" else REGION]

    def _create_resources(self) -> None:
        for service in ("dynamodb", "ssm", "s3", "events"):
            self.backend(service).reset()
        reset_model_data()  # moto keeps every object that it ever made, for its dashboard
        for name, table in (
            (self.settings.table, resources.TABLE),
            (self.settings.idempotency_table, resources.IDEMPOTENCY_TABLE),
        ):
            self.ask_moto_json("dynamodb", "DynamoDB_20120810.CreateTable", {"TableName": name, **table})
        self.backend("s3").create_bucket(self.settings.archive_bucket, REGION)
        self.backend("events").create_event_bus(self.settings.event_bus)

    def answer(self, call: Call) -> Reply:
        with self.lock:
            if call.service == "dynamodb":
                return self._dynamo(call.operation, json.loads(call.body))
            if call.operation == "SendMessage":  # the stack's own queues get only batches
                self._note_sent(_sent(call))
                return json_reply(200, {"MessageId": str(len(self.outbox))})
            if call.service == "sqs":
                return self._sqs(call.operation, json.loads(call.body))
            if is_send(call):
                return self._provider(call)
            reply = self._ask_moto(call)
            if reply[0] == 200 and call.operation == "PutParameter":
                self.keep.parameter(json.loads(call.body))
            if reply[0] == 200 and (call.service, call.method) == ("s3", "PUT"):
                self.keep.object(unquote(call.target).removeprefix(f"/{self.settings.archive_bucket}/"))
            return reply

    def _dynamo(self, operation: str, request: dict[str, Any]) -> Reply:
        status, text = self.dynamo.answer(operation, request)
        self.keep.items(operation, request)
        return status, _JSON, text.encode()

    def _note_sent(self, sent: dict[str, Any]) -> None:
        self.outbox.append({"at": stamp(self.clock.now()), **sent})
        self.keep.sent(len(self.outbox), self.outbox[-1])

    def _enqueue(self, url: str, body: str, visible_at: datetime) -> str:
        # A kept message's id must not come again in a later run.
        message = self.queues[url].send(body, visible_at, str(uuid.uuid4()) if self.keep.has_folder else None)
        self.keep.message(url, message)
        self.changed.set()
        return message.id

    def _provider(self, call: Call) -> Reply:
        sent = _sent(call)
        recipient = parseaddr(sent.get("recipient", ""))[1]
        if scripted := self.script.take(recipient):
            self.keep.script(recipient)
        if scripted and scripted in answers.REFUSALS:
            return answers.refusal(call.service, scripted)
        if call.service == "ses":  # moto, like SES, refuses a sender that nobody verified
            self.backend("ses").verify_email_identity(parseaddr(sent["sender"])[1])
        reply = self._ask_moto(call)
        if reply[0] == 200:
            self._note_sent(sent)
            if call.service == "ses":
                self._send_receipts(json.loads(call.body), scripted)
        if scripted == "unknown":
            raise ReadTimeoutError(endpoint_url=call.service)
        return reply

    def _send_receipts(self, request: dict[str, Any], scripted: answers.Outcome | None) -> None:
        tags, at = {tag["Name"]: tag["Value"] for tag in request["EmailTags"]}, after(self.clock.now(), RECEIPT_SECONDS)
        if "ConfigurationSetName" in request:
            for body in answers.receipts(tags["duework-id"], scripted, stamp(at)):
                self._enqueue(self.settings.queue_url, body, at)

    def ask_moto_json(self, service: str, target: str, request: dict[str, Any]) -> Reply:
        headers = {"x-amz-target": target, "content-type": "application/x-amz-json-1.0"}
        return self._ask_moto(Call(service, "POST", "/", headers, json.dumps(request).encode()))

    def _ask_moto(self, call: Call) -> Reply:
        host = f"{'email' if call.service == 'ses' else call.service}.{REGION}.amazonaws.com"
        headers = HTTPHeaders()
        for name, value in (call.headers | {"host": host, "x-moto-account-id": ACCOUNT}).items():
            headers[name] = value
        request = AWSPreparedRequest(call.method, f"https://{host}{call.target}", headers, call.body, False)
        status, reply_headers, body = self._moto.process_request(request) or (404, {}, b"")
        return status, {name: str(value) for name, value in dict(reply_headers).items()}, as_bytes(body)

    def _sqs(self, operation: str, request: dict[str, Any]) -> Reply:
        queue, now = self.queues[request["QueueUrl"]], self.clock.now()
        if operation == "GetQueueAttributes":
            return json_reply(200, {"Attributes": {"ApproximateNumberOfMessages": str(queue.depth(now))}})
        if operation == "ReceiveMessage":
            lent = queue.lend(now, self.batch_size(request["MaxNumberOfMessages"]))
            return json_reply(
                200, {"Messages": [{"MessageId": m.id, "ReceiptHandle": m.id, "Body": m.body} for m in lent]}
            )
        entries = request["Entries"]
        if operation == "DeleteMessageBatch":
            for entry in entries:
                queue.delete(entry["ReceiptHandle"])
            self.keep.acknowledged(entry["ReceiptHandle"] for entry in entries)
            return json_reply(200, {"Successful": [{"Id": entry["Id"]} for entry in entries], "Failed": []})
        if not 0 < len(entries) <= BATCH_SIZE or not all(0 <= entry["DelaySeconds"] <= 900 for entry in entries):
            return json_reply(400, {"__type": "InvalidParameterValue", "message": "past a limit of SQS"})
        sent = [
            {
                "Id": entry["Id"],
                "MessageId": self._enqueue(
                    request["QueueUrl"], entry["MessageBody"], after(now, entry["DelaySeconds"])
                ),
                "MD5OfMessageBody": hashlib.md5(entry["MessageBody"].encode(), usedforsecurity=False).hexdigest(),
            }
            for entry in entries
        ]
        return json_reply(200, {"Successful": sent, "Failed": []})

    def rows(self) -> list[dict[str, Any]]:
        """The main table, with each value as DynamoDB's wire format has it: numbers are text."""
        with self.lock:
            return [self.dynamo.row(*key) or {} for key in self.dynamo.partition()]

    def remove(self, pk: str, sk: str) -> None:
        with self.lock:
            key = {"pk": {"S": pk}, "sk": {"S": sk}}
            self._dynamo("DeleteItem", {"TableName": self.settings.table, "Key": key})


def as_bytes(value: str | bytes) -> bytes:
    return value.encode() if isinstance(value, str) else value


def is_send(call: Call) -> bool:
    is_text = call.service == "sns" and call.body.startswith(b"Action=Publish&") and b"PhoneNumber=" in call.body
    return is_text or call.operation == "PutEvents" or call.target == "/v2/email/outbound-emails"


def _sent(call: Call) -> dict[str, Any]:
    return {name: value for name, value in _fields(call).items() if value is not None}


def _fields(call: Call) -> dict[str, Any]:
    if call.service == "sns":
        form = dict(parse_qsl(call.body.decode()))
        sender = form.get("MessageAttributes.entry.2.Value.StringValue")
        return {"channel": "sms", "sender": sender, "recipient": form["PhoneNumber"], "text": form["Message"]}
    request = json.loads(call.body)
    if call.service == "events":
        [entry] = request["Entries"]
        return {"channel": "eventbridge", "type": entry["DetailType"], "detail": json.loads(entry["Detail"])}
    if call.service == "sqs":
        fifo = {"group": request.get("MessageGroupId"), "deduplication_id": request.get("MessageDeduplicationId")}
        return {"channel": "sqs", "queue_url": request["QueueUrl"], "body": json.loads(request["MessageBody"])} | fifo
    email = request["Content"]["Simple"]
    return {
        "channel": "email",
        "sender": request["FromEmailAddress"],
        "reply_to": request.get("ReplyToAddresses", [None])[0],
        "recipient": request["Destination"]["ToAddresses"][0],
        "title": email["Subject"]["Data"],
        "text": email["Body"]["Text"]["Data"],
        "html": email["Body"].get("Html", {}).get("Data"),
    }
