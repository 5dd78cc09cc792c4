"""A world with what binds first on AWS: a function's share of a core, TLS handshakes, and a partition's limit.

CPU times are those that the cpu and tls benchmarks last measured. Cold starts are left out.
"""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from duework_core.domain.times import after, second_of
from tests.support import template
from tests.support.world import START, World, aws_error, running

WHOLE_CORE_MEGABYTES = 1769
PARTITION_WRITES = 1000
HANDSHAKE_TRIPS = 2  # TCP's, and TLS 1.3's
TRIP_SECONDS = 0.002  # to AWS, within a region
_HANDLERS = {"api": "api, one reminder"}
_PARTITION_KEYS = ("pk", "id", "dk", "ok", "su", "lk")


@dataclass
class Container:
    busy_until: datetime = START
    idle_connections: Counter = field(default_factory=Counter)


class Hosted(World):
    def __init__(self, *, megabytes=None, **options):
        results = json.loads(Path(__file__).with_name("results.json").read_text())
        self.handlers, self.tls = results["cpu"], results["tls"]["duework"]
        self.megabytes = template.megabytes() | (megabytes or {})
        self.free, self.containers = defaultdict(list), {}
        self.writes, self.throttled = Counter(), 0  # by second and partition
        self.begun = Counter()  # sends, by second
        super().__init__(aws_seconds=0.01, **options)

    def invoke(self, function, event):
        reply = super().invoke(function, event)
        for invocation in [each for each in self.containers if each.has_returned]:
            self.free[invocation.function].append(self.containers.pop(invocation))
        return reply

    def _container(self):
        invocation = running.get()
        if invocation not in self.containers:
            free = self.free[invocation.function]
            self.containers[invocation] = free.pop() if free else Container()
        return self.containers[invocation]

    def _compute(self, milliseconds):
        """Python runs one thread at a time."""
        container, share = self._container(), min(1, self.megabytes[running.get().function] / WHOLE_CORE_MEGABYTES)
        container.busy_until = after(max(self.now, container.busy_until), milliseconds / 1000 / share)
        self.clock.sleep_until(container.busy_until)

    def _answer(self, call):
        if not self.clock.in_task():
            return super()._answer(call)
        function, idle = running.get().function, self._container().idle_connections
        on_open = self.tls["AWS call, open connection"]
        self._compute(self.handlers[_HANDLERS.get(function, function)]["cpu_ms_a_call"] + on_open - self.tls["canned"])
        if idle[call.service]:
            idle[call.service] -= 1
        else:
            self._compute(self.tls["AWS call, new connection"] - on_open)
            self.clock.sleep(HANDSHAKE_TRIPS * TRIP_SECONDS)
        reply = super()._answer(call)
        idle[call.service] += 1
        return reply

    def _post(self, *arguments, **options):
        self.begun[second_of(self.now)] += 1
        self._compute(self.tls["webhook"])
        return super()._post(*arguments, **options)

    def apply(self, call):
        """A write is refused once its own partition, or one of an index that it is in, has had this second's fill."""
        if not (self.clock.in_task() and call.operation in ("PutItem", "UpdateItem")):
            return super().apply(call)
        request, second = json.loads(call.body), second_of(self.now)
        key = request.get("Key") or {
            name: value for name, value in request["Item"].items() if name in ("pk", "sk", "id")
        }

        def entries():
            stored = self.emulator.backend("dynamodb").get_item(request["TableName"], key)
            row = {name: value.value for name, value in stored.attrs.items()} if stored else {}
            sorts = {"pk": row.get("v") or self.now, "id": self.now, "dk": row.get("wa"), "ok": row.get("oa")}
            return {(name, row[name], sorts.get(name)) for name in _PARTITION_KEYS if name in row}

        before = entries()
        if any(self.writes[second, name, value] >= PARTITION_WRITES for name, value, _ in before):
            self.throttled += 1
            return aws_error("ProvisionedThroughputExceededException")
        reply = super().apply(call)
        moved = [(name, value) for name, value, _ in before ^ entries() if name not in key]
        own = next((name, key[name]["S"]) for name in ("pk", "id") if name in key)
        self.writes.update((second, *partition) for partition in (own, *moved))
        return reply
