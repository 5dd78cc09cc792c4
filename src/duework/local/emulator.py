"""Emulates AWS in this process, by routing each call to moto or to our own DynamoDB, SQS and provider code."""

import json
import os
import threading
from dataclasses import dataclass
from email.utils import parseaddr
from functools import cache
from random import Random
from typing import Any
from urllib.parse import unquote

from botocore.awsrequest import AWSPreparedRequest
from botocore.compat import HTTPHeaders
from botocore.exceptions import ReadTimeoutError
from moto.backends import get_backend
from moto.core.botocore_stubber import BotocoreStubber
from moto.core.model_instances import reset_model_data

from duework.local import answers, outbox, resources
from duework.local.clock import ManualClock
from duework.local.disk import Disk
from duework.local.dynamo import Dynamo, Wire, writes_of
from duework.local.persistence import Persistence, Snapshot
from duework.local.queue import Queue
from duework.local.resources import ACCOUNT, REGION
from duework.local.sqs import Sqs
from duework_core.domain.times import after, stamp
from duework_core.runtime.clock import Clock
from duework_core.runtime.settings import Settings

Reply = tuple[int, dict[str, str], bytes]

_JSON = {"Content-Type": "application/x-amz-json-1.0"}
RECEIPT_DELAY_SECONDS = 2
# The share of short polls that miss whatever is waiting. AWS gives no figure, so this is an assumption.
EMPTY_POLL_SHARE = 0.5
_backends_of = cache(get_backend)  # moto goes through the import system for each look-up


@dataclass(frozen=True)
class Call:
    """One HTTP request to an AWS service."""

    service: str  # the service's signing name
    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes

    @property
    def operation(self) -> str:
        """Return the operation's name. It is empty unless the service uses a JSON protocol."""
        return self.headers.get("x-amz-target", "").rpartition(".")[2]


def json_reply(status: int, body: object) -> Reply:
    return status, _JSON, json.dumps(body).encode()


class Emulator:
    def __init__(self, settings: Settings, clock: Clock, disk: Disk | None = None) -> None:
        self.settings = settings
        self.clock = clock
        self.lock = threading.RLock()  # moto's conditional writes are not atomic across threads
        self.changed = threading.Event()  # set when the pump may have new work
        self.persistence = Persistence(disk, clock, self.lock)
        self._batch_sizes = Random(0)
        self._moto = BotocoreStubber()
        self._account = os.environ.get("MOTO_ACCOUNT_ID", ACCOUNT)
        self._start_empty()
        if snapshot := self.persistence.load():
            self._restore(snapshot)

    def _start_empty(self) -> None:
        settings = self.settings
        self.outbox: list[dict[str, Any]] = []
        self.stream: list[dict[str, Any]] = []  # the TTL removals that the purge has not processed yet
        self.script = answers.Script()
        visibility = resources.VISIBILITY_TIMEOUTS * settings.function_timeout_seconds
        urls = (*settings.work_queue_urls, settings.pass_queue_url)
        self.queues = {url: Queue(visibility) for url in urls}
        self._sqs = Sqs(self.queues, self.persistence, self.changed)
        self.dynamo = Dynamo(self.backend("dynamodb"), settings.table)
        self._create_resources()

    def _restore(self, snapshot: Snapshot) -> None:
        if snapshot.saved_at and isinstance(self.clock, ManualClock):
            self.clock.time = max(self.clock.time, snapshot.saved_at)
        for table, item in snapshot.items:
            self.dynamo.answer("PutItem", {"TableName": table, "Item": item})
        for name, value in snapshot.parameters.items():
            self._ask_moto_json("ssm", "AmazonSSM.PutParameter", {"Name": name, "Value": value, "Type": "SecureString"})
        for name, body in snapshot.objects.items():
            self.backend("s3").put_object(self.settings.archive_bucket, name, body)
        for message in snapshot.messages:
            self.queues[message.queue_url].send(message.body, message.visible_at, message.id)
        self.stream += snapshot.stream
        self.outbox += snapshot.outbox
        for recipient, outcomes in snapshot.scripts.items():
            self.script.pending[recipient].extend(outcomes)

    def reset(self) -> None:
        with self.lock:
            self.persistence.clear()
            self._start_empty()
            self.persistence.save_clock()

    def batch_size(self, limit: int) -> int:
        """Pick a random batch size up to `limit`, because SQS and Lambda's pollers may return fewer than asked for."""
        return self._batch_sizes.randint(1, limit)

    def _poll_size(self, limit: int) -> int:
        """Pick how many messages a short poll finds. It asks only some of SQS's servers, so that may be none."""
        return 0 if self._batch_sizes.random() < EMPTY_POLL_SHARE else self.batch_size(limit)

    def backend(self, service: Any) -> Any:
        return _backends_of(service)[self._account]["aws" if service == "s3" else REGION]

    def _create_resources(self) -> None:
        for service in ("dynamodb", "ssm", "s3", "events"):
            self.backend(service).reset()
        reset_model_data()  # moto keeps every object that it ever made, for its dashboard
        self.dynamo.add_table(self.settings.table, resources.TABLE)
        self.dynamo.add_table(self.settings.idempotency_table, resources.IDEMPOTENCY_TABLE)
        self.backend("s3").create_bucket(self.settings.archive_bucket, REGION)
        self.backend("events").create_event_bus(self.settings.event_bus)

    def answer(self, call: Call) -> Reply:
        """Answer a call, once everything up to it is saved. Even a read could otherwise show what a restart loses."""
        with self.lock:
            reply = self._route(call)
            self.persistence.flush()
            return reply

    def _route(self, call: Call) -> Reply:
        """Pass a call to the part that emulates its service."""
        if call.service == "dynamodb":
            return self._answer_dynamo(call.operation, json.loads(call.body))
        if call.operation == "SendMessage":  # to a user's queue, since the stack's own get only batches
            self._add_to_outbox(outbox.entry_for(call.service, call.body))
            return json_reply(200, {"MessageId": str(len(self.outbox))})
        if call.service == "sqs":
            status, body = self._sqs.answer(call.operation, json.loads(call.body), self.clock.now(), self._poll_size)
            return json_reply(status, body)
        if is_provider_send(call):
            return self._answer_provider(call)
        reply = self._ask_moto(call)
        if reply[0] == 200:
            self._save_moto_write(call)
        return reply

    def _save_moto_write(self, call: Call) -> None:
        if call.operation == "PutParameter":
            request = json.loads(call.body)
            self.persistence.save_parameter(request["Name"], request["Value"])
        if call.service == "s3" and call.method == "PUT":
            bucket = self.settings.archive_bucket
            name = unquote(call.target).removeprefix(f"/{bucket}/")
            self.persistence.save_object(name, self.backend("s3").get_object(bucket, name).value)

    def _answer_dynamo(self, operation: str, request: Wire) -> Reply:
        status, text = self.dynamo.answer(operation, request)
        if self.persistence.is_enabled and (writes := writes_of(operation, request)):
            self.persistence.save_items([self._read_back(write) for write in writes])
        return status, _JSON, text.encode()

    def _read_back(self, write: Wire) -> tuple[str, list[str], Wire | None]:
        """Return the table and key that a write names, and the item that is there now, if any."""
        table = write["TableName"]
        attributes = write.get("Key") or write["Item"]
        key = {name: attributes[name] for name in ("id", "pk", "sk") if name in attributes}
        item = None
        if stored := self.backend("dynamodb").get_item(table, key):
            # moto's to_json() leaves its own objects in nested values.
            item = json.loads(json.dumps(stored.to_json(), default=lambda each: each.to_json()))["Attributes"]
        return table, [value["S"] for value in key.values()], item

    def _add_to_outbox(self, entry: outbox.Entry) -> None:
        self.outbox.append({"at": stamp(self.clock.now()), **entry})
        self.persistence.save_outbox_entry(len(self.outbox), self.outbox[-1])

    def save_script(self, recipient: str) -> None:
        self.persistence.save_script(recipient, self.script.pending.get(recipient, ()))

    def _answer_provider(self, call: Call) -> Reply:
        """Send an email, text or bus event to the outbox, unless the script has the provider refuse it."""
        entry = outbox.entry_for(call.service, call.body)
        recipient = parseaddr(entry.get("recipient", ""))[1]
        if scripted := self.script.take(recipient):
            self.save_script(recipient)
        if scripted and scripted in answers.REFUSALS:
            return answers.refusal(call.service, scripted)
        if call.service == "ses":  # moto, like SES, refuses a sender that nobody verified
            self.backend("ses").verify_email_identity(parseaddr(entry["sender"])[1])
        is_text = call.service == "sms-voice"  # which moto lacks
        reply = json_reply(200, {"MessageId": str(len(self.outbox) + 1)}) if is_text else self._ask_moto(call)
        if reply[0] == 200:
            self._add_to_outbox(entry)
            at = after(self.clock.now(), RECEIPT_DELAY_SECONDS)
            for body in answers.receipts(json.loads(call.body), scripted, stamp(at)):
                self._sqs.enqueue(self.settings.queue_url, body, at)
        if scripted == "unknown":
            raise ReadTimeoutError(endpoint_url=call.service)
        return reply

    def _ask_moto_json(self, service: str, target: str, request: dict[str, Any]) -> Reply:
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

    def rows(self) -> list[dict[str, Any]]:
        """Return every row of the main table. Numbers are strings, as in DynamoDB's wire format."""
        with self.lock:
            return [self.dynamo.row(*key) or {} for key in self.dynamo.partition()]

    def remove(self, pk: str, sk: str) -> None:
        with self.lock:
            key = {"pk": {"S": pk}, "sk": {"S": sk}}
            self._answer_dynamo("DeleteItem", {"TableName": self.settings.table, "Key": key})


def as_bytes(value: str | bytes) -> bytes:
    return value.encode() if isinstance(value, str) else value


def is_provider_send(call: Call) -> bool:
    """Return whether a call sends an SMS, a bus event or an email."""
    return call.operation in ("SendTextMessage", "PutEvents") or call.target == "/v2/email/outbound-emails"
