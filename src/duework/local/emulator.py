"""AWS, in this process. Every request of our clients is answered here, so none can reach the network."""

import hashlib
import json
import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parseaddr
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import boto3
import botocore.session
from botocore.awsrequest import AWSPreparedRequest, AWSResponse
from botocore.compat import HTTPHeaders
from moto.backends import get_backend
from moto.core.botocore_stubber import BotocoreStubber, MockRawResponse
from moto.core.model_instances import reset_model_data
from moto.core.models import botocore_stubber
from moto.core.request import normalize_request
from moto.core.responses import ActionResult
from moto.dynamodb.models.dynamo_type import DynamoType
from moto.dynamodb.responses import DynamoHandler

from duework.local import resources
from duework.local.queue import Queue
from duework.local.resources import ACCOUNT, REGION
from duework_core.clock import Clock
from duework_core.domain.times import after, stamp
from duework_core.settings import BATCH_SIZE, Settings

Reply = tuple[int, dict[str, str], bytes]


@dataclass(frozen=True)
class Call:
    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes

    @property
    def service(self) -> str:
        scope = re.search(r"/([a-z0-9]+)/aws4_request", self.headers.get("authorization", ""))
        return scope[1] if scope else ""

    @property
    def operation(self) -> str:
        """For the JSON protocols."""
        return self.headers.get("x-amz-target", "").rpartition(".")[2]


def json_reply(status: int, body: object) -> Reply:
    return status, {"Content-Type": "application/x-amz-json-1.0"}, json.dumps(body).encode()


class _Dynamo(DynamoHandler):
    """moto's DynamoDB without its generic codec, which takes half of each call to turn JSON into JSON."""

    def parse_parameters(self, request: Any) -> None:
        self.params = json.loads(request.data)

    def serialized(self, action_result: ActionResult) -> Any:
        if isinstance(action_result.result, Exception):
            return super().serialized(action_result)
        return 200, self.response_headers, json.dumps(action_result.result, default=lambda value: value.to_json())


class Emulator:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self.settings = settings
        self.clock = clock
        self.lock = threading.RLock()  # moto's conditional writes are not atomic across threads
        self.changed = threading.Event()
        self.outbox: list[dict[str, Any]] = []
        visibility = resources.VISIBILITY_TIMEOUTS * settings.function_timeout_seconds
        urls = (settings.queue_url, settings.slow_queue_url, settings.pass_queue_url)
        self.queues = {url: Queue(visibility) for url in urls}
        self._moto = BotocoreStubber()
        self._account = os.environ.get("MOTO_ACCOUNT_ID", ACCOUNT)

    def backend(self, service: Any) -> Any:
        return get_backend(service)[self._account]["aws" if service == "s3" else REGION]

    def create_resources(self) -> None:
        for service in ("dynamodb", "ssm", "s3", "events"):
            self.backend(service).reset()
        reset_model_data()  # moto keeps every object that it ever made, for its dashboard
        for name, table in (
            (self.settings.table, resources.TABLE),
            (self.settings.idempotency_table, resources.IDEMPOTENCY_TABLE),
        ):
            headers = {"x-amz-target": "DynamoDB_20120810.CreateTable", "content-type": "application/x-amz-json-1.0"}
            self._ask_moto("dynamodb", Call("POST", "/", headers, json.dumps({"TableName": name, **table}).encode()))
        self.backend("s3").create_bucket(self.settings.archive_bucket, REGION)
        self.backend("events").create_event_bus(self.settings.event_bus)

    def session(self) -> boto3.Session:
        """Reads no profile, file or credential of the user's."""
        nothing = dict.fromkeys(("profile", "config_file", "credentials_file"), (None, None, None, None))
        fixed = {"config_file": os.devnull, "credentials_file": os.devnull, "ignore_configured_endpoint_urls": True}
        fixed |= {"defaults_mode": "legacy", "use_fips_endpoint": False, "use_dualstack_endpoint": False}
        core: Any = botocore.session.Session(
            nothing | {name: (None, None, value, None) for name, value in fixed.items()}
        )
        core.register_component("data_loader", _LOADER)
        core.unregister("before-send", botocore_stubber)  # or a user's own mock_aws would apply each call again
        core.register("before-send", self._intercept)
        return boto3.Session("local", "local", region_name=REGION, botocore_session=core)

    def _intercept(self, request: Any, **_: Any) -> AWSResponse:
        url = urlsplit(request.url)
        bucket = f"/{self.settings.archive_bucket}" if url.netloc.startswith(self.settings.archive_bucket) else ""
        headers = {name.lower(): _text(value) for name, value in request.headers.items()}
        body = request.body.read() if hasattr(request.body, "read") else request.body or b""
        target = bucket + url.path + (url.query and f"?{url.query}")
        status, headers, data = self.answer(Call(request.method, target, headers, _bytes(body)))
        return AWSResponse(request.url, status, headers, MockRawResponse(data))  # type: ignore[arg-type]

    def answer(self, call: Call) -> Reply:
        with self.lock:
            if call.service == "sqs":
                return self._sqs(call.operation, json.loads(call.body))
            if call.service not in ("dynamodb", "ssm", "s3", "ses", "sns", "events"):
                return json_reply(400, {"__type": "UnknownService", "message": "duework uses no such service"})
            if call.operation == "TransactWriteItems":
                with self._only_rows_of(json.loads(call.body)["TransactItems"]):
                    return self._ask_moto("dynamodb", call)
            if call.service == "ses":  # moto, like SES, refuses a sender that nobody verified
                self.backend("ses").verify_email_identity(parseaddr(json.loads(call.body)["FromEmailAddress"])[1])
            reply = self._ask_moto(call.service, call)
            if reply[0] == 200 and call.service in ("ses", "sns", "events"):
                self.outbox.append({"at": stamp(self.clock.now()), **_sent(call)})
            return reply

    def _ask_moto(self, service: str, call: Call) -> Reply:
        host = f"{'email' if service == 'ses' else service}.{REGION}.amazonaws.com"
        headers = HTTPHeaders()
        for name, value in (call.headers | {"host": host, "x-moto-account-id": ACCOUNT}).items():
            headers[name] = value
        request = AWSPreparedRequest(call.method, f"https://{host}{call.target}", headers, call.body, False)
        if service == "dynamodb" and call.operation != "CreateTable":
            status, reply_headers, body = _Dynamo.dispatch(normalize_request(request))
        else:
            status, reply_headers, body = self._moto.process_request(request) or (404, {}, b"")
        return status, {name: str(value) for name, value in dict(reply_headers).items()}, _bytes(body)

    @contextmanager
    def _only_rows_of(self, operations: list[dict[str, Any]]) -> Iterator[None]:
        """moto copies the whole table for each item of a transaction, so it is shown only the rows concerned."""
        tables = self.backend("dynamodb").tables
        table = tables[self.settings.table]
        keys = [each.get("Key") or each["Item"] for operation in operations for each in operation.values()]
        everything, table.items = table.items, defaultdict(dict)
        for pk, sk in ((DynamoType(key["pk"]), DynamoType(key["sk"])) for key in keys):
            if sk in everything.get(pk, {}):
                table.items[pk][sk] = everything[pk].pop(sk)
        try:
            yield
        finally:
            for pk, rows in tables[self.settings.table].items.items():
                everything[pk].update(rows)
            table.items, tables[self.settings.table] = everything, table

    def _sqs(self, operation: str, request: dict[str, Any]) -> Reply:
        queue, now = self.queues[request["QueueUrl"]], self.clock.now()
        if operation == "GetQueueAttributes":
            return json_reply(200, {"Attributes": {"ApproximateNumberOfMessages": str(queue.depth(now))}})
        entries = request["Entries"]
        if not 0 < len(entries) <= BATCH_SIZE or not all(0 <= entry["DelaySeconds"] <= 900 for entry in entries):
            return json_reply(400, {"__type": "InvalidParameterValue", "message": "past a limit of SQS"})
        sent = [
            {
                "Id": entry["Id"],
                "MessageId": queue.send(entry["MessageBody"], after(now, entry["DelaySeconds"])).id,
                "MD5OfMessageBody": hashlib.md5(entry["MessageBody"].encode(), usedforsecurity=False).hexdigest(),
            }
            for entry in entries
        ]
        self.changed.set()
        return json_reply(200, {"Successful": sent, "Failed": []})

    def rows(self) -> list[dict[str, Any]]:
        """The main table, with each value as DynamoDB's wire format has it: numbers are text."""
        with self.lock:
            items = self.backend("dynamodb").tables[self.settings.table].all_items()
            return [{name: value.value for name, value in item.attrs.items()} for item in items]

    def remove(self, pk: str, sk: str) -> None:
        with self.lock:
            self.backend("dynamodb").delete_item(self.settings.table, {"pk": {"S": pk}, "sk": {"S": sk}})


_LOADER = botocore.session.Session().get_component("data_loader")  # parses each service's model once


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value


def _bytes(value: str | bytes) -> bytes:
    return value.encode() if isinstance(value, str) else value


def _sent(call: Call) -> dict[str, Any]:
    if call.service == "sns":
        form = dict(parse_qsl(call.body.decode()))
        return {"channel": "sms", "recipient": form["PhoneNumber"], "text": form["Message"]}
    request = json.loads(call.body)
    if call.service == "events":
        [entry] = request["Entries"]
        return {"channel": "eventbridge", "type": entry["DetailType"], "detail": json.loads(entry["Detail"])}
    email = request["Content"]["Simple"]
    return {
        "channel": "email",
        "sender": request["FromEmailAddress"],
        "recipient": request["Destination"]["ToAddresses"][0],
        "title": email["Subject"]["Data"],
        "text": email["Body"]["Text"]["Data"],
    }
