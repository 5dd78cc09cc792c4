"""A world with what binds first on AWS: a function's share of a core, TLS handshakes, and a partition's limit.

CPU times are those of ASSUMED_CPU. Cold starts are left out.
"""

import json
from collections import Counter, defaultdict
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime

from duework.local import resources
from duework.local.dynamo import writes_of
from duework_core.domain.times import after, second_of
from duework_core.runtime.telemetry import Meter
from tests.support import template
from tests.support.world import START, World, aws_error, running

WHOLE_CORE_MEGABYTES = 1769
PARTITION_WRITES = 1000
HANDSHAKE_TRIPS = 2  # TCP's, and TLS 1.3's
TRIP_SECONDS = 0.002  # to AWS, within a region
_WRITES = ("PutItem", "UpdateItem", "TransactWriteItems")
_INDEXED = {name for keys in resources.INDEXES.values() for name in keys}


@dataclass(frozen=True)
class Cpu:
    """Milliseconds on a whole core."""

    a_call: dict  # to AWS on an open connection, by function
    a_handshake: float
    a_webhook: float


# About twice what the `cpu` and `tls` benchmarks measure on a quiet machine, since Lambda's cores are shared.
ASSUMED_CPU = Cpu({"api": 2.39, "reconcile": 2.45, "deliver": 2.44, "purge": 3.22}, 4.5, 5.29)


@dataclass
class Container:
    runtime: object
    busy_until: datetime = START
    idle_connections: Counter = field(default_factory=Counter)


class Hosted(World):
    def __init__(self, *, megabytes=None, cpu=None, counts_cpu=True, **options):
        self.cpu, self.counts_cpu = cpu or ASSUMED_CPU, counts_cpu
        self.megabytes = template.megabytes() | (megabytes or {})
        self.busy_seconds = Counter()  # of CPU, by the source of the invocation and by second
        self.free = defaultdict(list)  # containers, by function
        self.partition_writes, self.throttled = Counter(), 0  # by second and partition
        self.begun = Counter()  # sends, by second
        super().__init__(**{"aws_seconds": 0.01} | options)

    def new_instance(self):
        """Each instance has its own caches and metrics, as on Lambda."""
        runtime = copy(self.runtime)
        runtime.announced = set()
        runtime.meter = Meter(self.settings.stack, lambda text: self._take_line(json.loads(text)))
        return Container(runtime)

    def invoke(self, function, event):
        free = self.free[function]
        container = free.pop() if free else self.new_instance()
        try:
            return super().invoke(function, event, container)
        finally:
            free.append(container)

    def _compute(self, milliseconds):
        """Python runs one thread at a time."""
        if not self.counts_cpu:
            return
        invocation = running.get()
        container, share = invocation.instance, min(1, self.megabytes[invocation.function] / WHOLE_CORE_MEGABYTES)
        container.busy_until = after(max(self.now, container.busy_until), milliseconds / 1000 / share)
        self.busy_seconds[invocation.source, second_of(container.busy_until)] += milliseconds / 1000 / share
        self.clock.sleep_until(container.busy_until)

    def _answer(self, call):
        if not (self.counts_cpu and self.clock.in_task()):
            return super()._answer(call)
        idle = running.get().instance.idle_connections
        self._compute(self.cpu.a_call[running.get().function])
        if idle[call.service]:
            idle[call.service] -= 1
        else:
            self._compute(self.cpu.a_handshake)
            self.clock.sleep(HANDSHAKE_TRIPS * TRIP_SECONDS)
        reply = super()._answer(call)
        idle[call.service] += 1
        return reply

    def _post(self, *arguments, **options):
        self.begun[second_of(self.now)] += 1
        self._compute(self.cpu.a_webhook)
        return super()._post(*arguments, **options)

    def apply(self, call):
        """Refuse a write once its own partition, or one of an index that it is in, has had this second's fill."""
        if not (self.counts_cpu and self.clock.in_task() and call.operation in _WRITES):
            return super().apply(call)
        request, second = json.loads(call.body), second_of(self.now)
        writes, is_transaction = writes_of(call.operation, request), "TransactItems" in request
        before = [self._stored_item(write) for write in writes]
        new = [write["Item"] for write in writes if "Item" in write]
        needed = set(map(_own_partition, writes))
        needed |= {entry[:2] for item in before + new for entry in _entries(item)}
        if any(self.partition_writes[second, *partition] >= PARTITION_WRITES for partition in needed):
            self.throttled += 1
            if is_transaction:
                return aws_error("TransactionCanceledException", CancellationReasons=[{"Code": "ThrottlingError"}])
            return aws_error("ProvisionedThroughputExceededException")
        reply = super().apply(call)
        for write, old in zip(writes, before, strict=True):
            moved = [entry[:2] for entry in _entries(old) ^ _entries(self._stored_item(write))]
            own = [_own_partition(write)] * (2 if is_transaction else 1)
            self.partition_writes.update((second, *partition) for partition in own + moved)
        return reply

    def busiest_second(self, index):
        """Return the most writes that one partition of an index took in a second."""
        return max((count for (_, name, _), count in self.partition_writes.items() if name == index), default=0)

    def _stored_item(self, write):
        item = write.get("Key") or write["Item"]
        key = {name: item[name] for name in ("pk", "sk", "id") if name in item}
        stored = self.emulator.backend("dynamodb").get_item(write["TableName"], key)
        return {name: value.to_json() for name, value in stored.attrs.items() if name in _INDEXED} if stored else {}


def _own_partition(write):
    key = write.get("Key") or write["Item"]
    return write["TableName"], (key.get("pk") or key["id"])["S"]


def _entries(item):
    """Return an item's entries in the indexes, each as the index, the partition and the sort key."""
    return {
        (index, item[partition]["S"], *item[sort].values())
        for index, (partition, sort) in resources.INDEXES.items()
        if partition in item and sort in item
    }
