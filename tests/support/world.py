"""The embedded stack with hooks for fault injection: AWS calls, receivers, crashes and clock skew."""

import contextvars
import json
from collections import Counter, defaultdict, deque
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from random import Random
from types import SimpleNamespace
from unittest import mock
from urllib.parse import urlencode

from botocore.exceptions import ReadTimeoutError

from duework.local import events
from duework.local.clock import ManualClock
from duework.local.emulator import json_reply
from duework.local.stack import HANDLERS, LocalStack
from duework_core.channels import http
from duework_core.domain import keys
from duework_core.domain.times import after, seconds_between
from duework_core.runtime.telemetry import METRICS
from tests.support.shortcuts import direct_dynamodb, reuse_clients

START = datetime.fromisoformat("2026-10-24T14:00:00Z")

INJECTED = (
    "ReadTimeoutError",
    "IdempotencyPersistenceLayerError",
    "UnreadableMessage",
    "Unreadable",
    "SecretLost",
    "Injected",
)


class Crash(BaseException):
    """Simulates the death of the process. It is a BaseException, so that no handler of the product catches it."""


@dataclass(eq=False)
class Invocation:
    function: str
    ends_at: datetime
    skew_seconds: float = 0
    source: str = ""  # the end of its queue's name, or else the function's name
    instance: object = None
    dead: bool = False


running = contextvars.ContextVar("invocation", default=None)


class SkewedClock(ManualClock):
    """A manual clock with skew. `time` is the true time, and `now` is what the running function's machine reads."""

    def now(self):
        return after(self.time, running.get().skew_seconds) if running.get() else self.time

    def sleep_until(self, at):
        super().sleep_until(after(at, -running.get().skew_seconds) if running.get() else at)

    def sleep(self, seconds):
        if seconds:
            self.sleep_until(after(self.now(), seconds))


@dataclass
class Request:
    at: datetime
    sender_at: datetime
    id: str
    body: bytes
    headers: dict
    accepted: bool = False
    status: int | None = None

    @property
    def event(self):
        return json.loads(self.body)

    @property
    def key(self):
        return self.event["data"]["key"]


@dataclass
class Endpoint:
    """A receiver in simulated time.

    An answer is a status, an http.Answer, one of REFUSE, LOSE, HANG and CRASH, or a function that returns one of those.
    """

    seconds: float = 0
    answer: object = 204
    script: deque = field(default_factory=deque)
    requests: list = field(default_factory=list)

    @property
    def keys(self):
        return [request.key for request in self.requests]


REFUSE, LOSE, HANG, CRASH = "refuse the connection", "accept, lose the response", "hang", "accept, the worker dies"


class Reply(dict):
    status: int
    headers: dict


@dataclass
class Hook:
    matches: object
    action: object
    times: float
    fired: int = 0


def aws_error(code, status=400, **extra):
    return json_reply(status, {"__type": code, "message": "injected", **extra})


def lose_response(call):
    raise ReadTimeoutError(endpoint_url="injected")


def crash(call=None):
    raise Crash


def writes_state(state, function=None):
    """Return a predicate for the write that moves a row to `state`."""
    return calls(function, "UpdateItem", "TransactWriteItems", containing=f'{{"S": "{state}"}}')


def calls(function=None, *operations, containing="", service=None):
    """Return a predicate for the AWS calls that match every filter that is given."""

    def matches(call):
        running_function = running.get().function if running.get() else None
        return (
            function in (None, running_function)
            and service in (None, call.service)
            and (not operations or call.operation in operations)
            and containing.encode() in call.body
        )

    return matches


class World(LocalStack):
    def __init__(self, *, start=START, seed=0, aws_seconds=0.0, every_tick=False, shortcuts=True, **settings):
        self.logs, self.metrics, self.messages = [], [], []
        super().__init__(SkewedClock(start), random=Random(seed), on_line=self._take_line, **settings)
        self.aws_seconds = aws_seconds
        self.endpoints = {}
        self.expected = set(INJECTED)  # the errors that it may log, beside those of AWS
        self.down = set()  # functions that fail as soon as they are invoked
        self.invocations = Counter()
        self._hooks = {"before": [], "after": []}
        self._transactions = set()
        self._held_until = {}  # for each item, when the transaction that holds it ends
        self.conflicts = 0
        self._emulator_answer, self.emulator.answer = self.emulator.answer, self._answer
        if every_tick:
            self.pump.skip_idle_ticks = lambda until: None
        self._patches = ExitStack()
        self._patches.enter_context(mock.patch.object(http, "post", self._post))
        backoff = SimpleNamespace(sleep=lambda seconds: self.clock.sleep(0.05))
        self._patches.enter_context(mock.patch("botocore.endpoint.time", backoff))
        self._patch_powertools_clock()
        if shortcuts:
            reuse_clients(self.runtime)
            self._patches.enter_context(direct_dynamodb(self.emulator))

    def __exit__(self, error_type=None, *_):
        self._patches.close()
        super().__exit__()
        # The product catches and logs its errors, so a bug would otherwise pass unseen.
        unexpected = [line for line in self.errors() if "aws_code" not in line and line["error"] not in self.expected]
        assert error_type or not unexpected, unexpected[:3]

    def _patch_powertools_clock(self):
        import datetime as real

        class SimulatedDatetime(datetime):
            now = staticmethod(self.clock.now)

        for module in ("base", "persistence.base", "persistence.dynamodb", "persistence.datarecord"):
            name = f"aws_lambda_powertools.utilities.idempotency.{module}.dt"
            self._patches.enter_context(
                mock.patch(name, SimpleNamespace(datetime=SimulatedDatetime, timedelta=real.timedelta))
            )

    @property
    def now(self):
        return self.clock.time

    def seconds_since_start(self, at):
        return seconds_between(START, at)

    # Functions

    def skew_seconds(self):
        return 0

    def invoke(self, function, event, instance=None):
        if function in self.down:
            return None
        timeout = {"api": 29, "reconcile": 60, "purge": 120}.get(function, self.settings.function_timeout_seconds)
        source = event.get("Records", [{}])[0].get("eventSourceARN", function).rpartition("-local-")[2]
        invocation = Invocation(function, after(self.now, timeout), self.skew_seconds(), source, instance)
        context = SimpleNamespace(
            get_remaining_time_in_millis=lambda: int(seconds_between(self.now, invocation.ends_at) * 1000)
        )
        self.invocations[function] += 1
        token = running.set(invocation)
        try:
            return HANDLERS[function](instance.runtime if instance else self.runtime, event, context) or {}
        except (Crash, RuntimeError):
            return None
        finally:
            running.reset(token)

    def tick(self):
        """Run one pass now, without running any worker."""
        return self.invoke("reconcile", events.tick(self.now))

    def spawn(self, work):
        """Run `work` concurrently with the functions, on the next advance."""
        self._driver.submit(self.clock.spawn, work).result()

    # Effects

    def before(self, matches, action, times=1):
        """Run `action` before each matching AWS call. It may call the API, raise, or return a reply to use instead."""
        self._hooks["before"].append(Hook(matches, action, times))
        return self._hooks["before"][-1]

    def after(self, matches, action, times=1):
        self._hooks["after"].append(Hook(matches, action, times))
        return self._hooks["after"][-1]

    def hide_from_index(self, index, prefix, but="none"):
        """Simulate index lag, by leaving the rows whose pk starts with `prefix` out of the next query."""

        def lagging(call):
            answer = json.loads(self.apply(call)[2])
            shown = [row for row in answer["Items"] if not row["pk"]["S"].startswith(prefix) or but in row["pk"]["S"]]
            return json_reply(200, answer | {"Items": shown, "Count": len(shown)})

        self.before(calls(None, "Query", containing=f'"IndexName": "{index}"'), lagging)

    def _run_hooks(self, when, call):
        for hook in self._hooks[when]:
            if hook.fired < hook.times and hook.matches(call):
                hook.fired += 1
                reply = contextvars.copy_context().run(hook.action, call)
                if isinstance(reply, tuple):
                    return reply
        return None

    def _effect(self, work):
        """Run a side effect, unless the invocation has timed out or one of its threads has crashed."""
        invocation = running.get()
        try:
            if invocation and (invocation.dead or self.now >= invocation.ends_at):
                raise Crash
            return work()
        except Crash:
            invocation.dead = True
            raise

    def latency_seconds(self):
        return self.aws_seconds

    def _answer(self, call):
        seconds = self.latency_seconds()
        self.clock.sleep(seconds / 2)
        reply = self._effect(lambda: self._run_hooks("before", call)) or self._conflict(call, seconds)
        reply = reply or self._effect(lambda: self.apply(call))
        self._effect(lambda: self._run_hooks("after", call))
        self.clock.sleep(seconds / 2)
        return reply

    def _conflict(self, call, seconds):
        """Return DynamoDB's refusal of a write to an item that a transaction holds, or None.

        moto never refuses one. A transaction holds its items for two round trips.
        """
        if not (seconds and self.clock.in_task() and call.operation in ("PutItem", "UpdateItem", "TransactWriteItems")):
            return None
        request = json.loads(call.body)
        parts = [part for each in request.get("TransactItems", [{"": request}]) for part in each.values()]
        keys = [part.get("Key") or part["Item"] for part in parts]
        items = [(key["pk"]["S"], key["sk"]["S"]) for key in keys if "pk" in key]
        held = [self._held_until.get(item, self.now) > self.now for item in items]
        self.conflicts += any(held)
        if "TransactItems" not in request:
            return aws_error("TransactionConflictException") if any(held) else None
        if any(held):
            reasons = [{"Code": "TransactionConflict" if each else "None"} for each in held]
            return aws_error("TransactionCanceledException", CancellationReasons=reasons)
        self._held_until |= dict.fromkeys(items, after(self.now, 2 * min(seconds, 0.1)))
        self.clock.sleep(2 * min(seconds, 0.1))
        return None

    def _emulate(self, call):
        """Pass a call to the emulator without the caller's clock skew, because AWS keeps true time."""
        token = running.set(None)
        try:
            return self._emulator_answer(call)
        finally:
            running.reset(token)

    def apply(self, call):
        if call.operation == "SendMessageBatch":
            self.messages += [entry["MessageBody"] for entry in json.loads(call.body)["Entries"]]
        if call.operation != "TransactWriteItems":
            return self._emulate(call)
        token = json.loads(call.body)["ClientRequestToken"]  # DynamoDB applies a resent transaction once
        reply = json_reply(200, {}) if token in self._transactions else self._emulate(call)
        if reply[0] == 200:
            self._transactions.add(token)
        return reply

    def _post(self, url, headers, body, *, deadline_seconds, private_ranges):
        endpoint = self.endpoints[url]
        request = Request(self.now, self.clock.now(), headers["webhook-id"], body, headers)

        def arrive():
            answer = endpoint.script.popleft() if endpoint.script else endpoint.answer
            answer = contextvars.copy_context().run(answer, request) if callable(answer) else answer
            if answer == REFUSE:
                raise http.NotSent("no_connection")
            endpoint.requests.append(request)
            answer = http.Answer(answer) if isinstance(answer, int) else answer
            request.status = getattr(answer, "status", None)
            request.accepted |= answer in (LOSE, CRASH) or 200 <= (request.status or 0) < 300
            if answer == CRASH:
                raise Crash
            return answer

        answer = self._effect(arrive)
        self.clock.sleep(deadline_seconds if answer == HANG else min(endpoint.seconds, deadline_seconds))
        if answer in (HANG, LOSE):
            raise http.NoAnswer("timeout" if answer == HANG else "connection_lost")
        return answer

    # The API

    def call(self, method, path, body=None):
        """Call the API, and return its reply, or None if the function crashed."""
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        raw = self.invoke("api", events.http(method, path, data, self.now))
        if raw is None:
            return None
        reply = Reply(json.loads(raw["body"] or "{}"))
        reply.status, reply.headers = raw["statusCode"], raw["headers"]
        return reply

    def get(self, path, **query):
        return self.call("GET", f"{path}?{urlencode(query)}" if query else path)

    def post(self, path, **body):
        return self.call("POST", path, body)

    def put(self, path, **body):
        return self.call("PUT", path, body)

    def items(self, path, **query):
        page = self.get(path, **query)
        rest = self.items(path, **query | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return page["items"] + rest

    def webhook(self, name="shop", *, seconds=0.0, **options):
        url = f"https://{name}.example.com/hook"
        assert self.put(f"/v1/destinations/{name}", channel="webhook", url=url, **options).status in (200, 201)
        return self.endpoints.setdefault(url, Endpoint(seconds))

    def remind(self, key="k", delay_seconds=0, destination="shop", **fields):
        reply = self.post("/v1/reminders", key=key, destination=destination, delay_seconds=delay_seconds, **fields)
        assert reply.status == 201, reply
        return reply

    def remind_many(self, count, delay_seconds=0, destination="shop", prefix="k", **fields):
        items = [
            {"key": f"{prefix}{n}", "destination": destination, "delay_seconds": delay_seconds, **fields}
            for n in range(count)
        ]
        for n in range(0, count, 100):
            results = self.post("/v1/reminders/batch", items=items[n : n + 100])["items"]
            assert {result["status"] for result in results} == {201}

    def hold(self, id="8472", destination="shop", **fields):
        reply = self.post("/v1/reservations", id=id, destination=destination, **fields)
        assert reply.status == 201, reply
        return reply

    def rule(self, id="r", destination="shop", *, cron="* * * * *", **fields):
        reply = self.put(f"/v1/rules/{id}", destination=destination, **{"schedule": {"cron": cron}} | fields)
        assert reply.status in (200, 201), reply
        return reply

    def reminder(self, key="k"):
        return self.get(f"/v1/reminders/{keys.reminder_id(key)}")

    # What was stored and emitted

    def row(self, key="k", pk=None):
        return self.emulator.dynamo.row(pk or f"reminder#{keys.reminder_id(key)}", "main")

    def stored(self, pk, sk="main"):
        """Return moto's own item, to read or to tamper with."""
        return self.emulator.backend("dynamodb").get_item(self.settings.table, {"pk": {"S": pk}, "sk": {"S": sk}})

    def tamper(self, pk, sk="main", **attributes):
        """Set a row's attributes, given in DynamoDB's wire format. None removes one."""
        item = self.stored(pk, sk).to_json()["Attributes"] | attributes
        kept = {name: value for name, value in item.items() if value}
        assert self.emulator.dynamo.answer("PutItem", {"TableName": self.settings.table, "Item": kept})[0] == 200

    def archive(self):
        """Return the bytes of each object in the archive, by name."""
        bucket = self.emulator.backend("s3").get_bucket(self.settings.archive_bucket)
        return {name: bucket.keys[name].value for name in bucket.keys}

    def _take_line(self, line):
        if running.get() and running.get().dead:
            return
        (self.metrics if "_aws" in line else self.logs).append(line | {"at": self.now})

    def metric(self, name):
        assert name in METRICS
        return [line[name][0] for line in self.metrics if name in line]

    def errors(self):
        return [line for line in self.logs if line["level"] == "ERROR"]


def per_second(requests):
    counts = defaultdict(int)
    for request in requests:
        counts[request.sender_at.replace(microsecond=0)] += 1
    return counts
