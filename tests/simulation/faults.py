"""A world that goes wrong by its seed, and writes down everything that happens in it."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from random import Random

from benchmarks.hosted import Cpu, Hosted
from duework.local.emulator import json_reply
from duework_core.channels.http import Answer, NotSent
from duework_core.domain.times import after, from_millis, stamp
from duework_core.runtime.settings import TICK_SECONDS
from tests.support.world import CRASH, HANG, LOSE, REFUSE, aws_error, crash, lose_response, running

HOLD_IDS = "ghij"  # those whose stock is followed
MARK = "M4RKED"
OWNERS = {"hi": "reservation", "ri": "rule", "ti": "timer"}
MAX_SKEW_SECONDS = 5  # so two clocks differ by up to the 10 s that G4 allows

# The most that each can happen, as a share of its chances. A seed turns some off and scales the rest.
FAULTS = {
    "crash before an effect": 0.02,
    "crash after an effect": 0.02,
    "lost response": 0.05,
    "throttle": 0.04,
    "transaction conflict": 0.1,
    "stalled call": 0.015,
    "stale index read": 0.4,
    "lost wake note": 0.2,
    "duplicate message": 0.3,
    "late message": 0.2,
    "lost message": 0.1,
    "refused message": 0.1,
    "skipped tick": 0.3,
    "doubled tick": 0.4,
    "slow receiver": 0.2,
    "failing receiver": 0.5,
    "lying receiver": 0.3,
    "crash during a send": 0.15,
    "clock skew": 0.6,
    "late TTL": 0.6,
    "replayed stream": 0.6,
    "racing caller": 0.25,
}
# These leave all work where it was, so they excuse no delay. The receivers' answers are judged apart.
HARMLESS = {"late TTL", "replayed stream", "racing caller", "clock skew"}
HARMLESS |= {"slow receiver", "failing receiver", "lying receiver"}
# These can waste a permit, but lose no lease and no message.
MILD = {"duplicate message", "doubled tick"}
CAN_LOSE_A_NOTE = ("lost wake note", "stale index read", "stalled call")
LONGEST_SECONDS = {"stalled call": 70, "late message": 200}
# Fixed, so that a new run of the benchmarks changes no history.
CPU = Cpu({"api": 2.0, "reconcile": 2.3, "deliver": 1.8, "purge": 2.3}, a_handshake=4.5, a_webhook=5.3)


def seconds(at):
    return at.timestamp()


@dataclass
class Fault:
    at: float
    until: float
    lane: str | None = None  # None if it may have hit any
    can_lose_work: bool = True


@dataclass
class Attempt:
    """One request to a receiver, whether or not it arrived. Times are seconds since 1970."""

    destination: str
    id: str
    began: float
    began_by_sender: float
    ended: float = float("inf")
    was_answered: bool = False
    got_through: bool = False
    retry_after: float = 0

    @property
    def is_slow(self):
        return self.ended - self.began > 1


@dataclass
class Destination:
    """What its operator has set."""

    on_unknown: str
    reports: list
    rates: list = field(default_factory=list)  # since when, and the rate

    def note_rate(self, at, rate):
        # The first rate also holds for a sender whose clock is behind, and so reads a time before it was set.
        self.rates.append((seconds(at) if self.rates else float("-inf"), rate))

    def rates_near(self, at, span_seconds):
        ends = [since for since, _ in self.rates[1:]] + [float("inf")]
        spans = zip(self.rates, ends, strict=True)
        return [rate for (since, rate), until in spans if since <= at + 1 and at - span_seconds <= until]

    def lowest_rate_near(self, at, span_seconds):
        return min(self.rates_near(at, span_seconds))


@dataclass
class Write:
    at: datetime
    writer_at: datetime
    writer: object
    before: dict
    after: dict
    others: dict  # the owner of a reminder, as it stood
    archive: dict


class FaultyWorld(Hosted):
    def __init__(self, seed, *, fault_scale=1, call_seconds=(0.004, 0.02, 0.3), counts_cpu=False, **settings):
        self.dice, self.call_seconds = Random(seed), call_seconds
        super().__init__(seed=seed, cpu=CPU, counts_cpu=counts_cpu, **settings)
        self.expected = {"ReadTimeoutError", "IdempotencyPersistenceLayerError", "LostRace"}
        self.rates = {name: fault_scale * most * self.dice.choice([0, 0.3, 1]) for name, most in FAULTS.items()}
        self.destinations, self.attempts, self.faults = {}, [], []
        self.calls = self.ticks = 0
        self.passing = Counter()  # by second, the time that pass workers were running
        self.faulty = False
        self.fired = Counter()
        self.history, self.writes, self.stock = [], [], []
        self._holds = {}  # as last seen, since their rows go in the end
        self.race = lambda pk: None
        self._index_replies = {}
        self.before(lambda call: running.get(), self._fault_before, times=float("inf"))
        self.after(lambda call: running.get(), self._fault_after, times=float("inf"))
        self._tick, self.pump.tick = self.pump.tick, self._faulty_tick
        self._expire, self.pump.expire_items = self.pump.expire_items, self._faulty_ttl

    def note(self, text):
        who = running.get().function if running.get() else "world"
        self.history.append(f"{stamp(self.now)} {who:<9} {text}")

    def clock_time(self, at):
        return stamp(from_millis(round(at * 1000)))

    def destination(self, name, *, on_unknown, rate_per_second, reports=None, seconds=0.0):
        """Puts a webhook destination, and records its settings for the checkers."""
        self.destinations[name] = Destination(on_unknown, reports["on"] if reports else [])
        self.destinations[name].note_rate(self.now, rate_per_second)
        options = {"on_unknown": on_unknown, "rate_per_second": rate_per_second, "reports": reports}
        return self.webhook(name, seconds=seconds, **options)

    def advance(self, span_seconds, *, outage=False):
        if outage:
            self.note(f"FAULT outage of {span_seconds} s")
            self.faults.append(Fault(seconds(self.now), seconds(self.now) + span_seconds))
        return super().advance(span_seconds, outage=outage)

    def invoke(self, function, event):
        began = seconds(self.now)
        reply = super().invoke(function, event)
        if function == "reconcile" and "Records" in event and (ended := seconds(self.now)) - began < TICK_SECONDS:
            for second in range(int(began), int(ended) + 1):
                self.passing[second] += min(ended, second + 1) - max(began, second)
        return reply

    def spans_at_capacity(self, *, is_expiry):
        """The seconds in which some kind of function kept most of its CPU busy. Expiries go first, so few count."""
        settings = self.settings
        instances = {"expiries": settings.slow_workers}
        if not is_expiry:
            instances |= {"work": settings.workers, "slow": settings.slow_workers}
            instances |= {"passes": settings.pass_workers, "reconcile": 1}
        for (source, second), busy in self.busy_seconds.items():
            if source in instances and busy >= 0.7 * instances[source]:
                yield second, second + 1
        if not is_expiry:  # a pass is mostly waiting for AWS, but a pass worker takes only one at a time
            yield from (
                (second, second + 1) for second, busy in self.passing.items() if busy >= 0.9 * instances["passes"]
            )

    def strikes(self, fault, lane=None):
        if not self.faulty or self.dice.random() >= self.rates[fault]:
            return False
        self.fired[fault] += 1
        self.note(f"FAULT {fault}")
        if fault not in HARMLESS:
            now = seconds(self.now)
            self.faults.append(Fault(now, now + LONGEST_SECONDS.get(fault, 0), lane, fault not in MILD))
        return True

    def skew_seconds(self):
        return round(self.dice.uniform(-MAX_SKEW_SECONDS, MAX_SKEW_SECONDS), 3) if self.strikes("clock skew") else 0

    def latency_seconds(self):
        """Every call gives way for a random time, which is what interleaves the functions."""
        return self.dice.uniform(5, 70) if self.strikes("stalled call") else self.dice.choice(self.call_seconds)

    def _fault_before(self, call):
        self.calls += 1
        writes = call.operation in ("PutItem", "UpdateItem", "TransactWriteItems")
        if (
            writes
            and running.get().function != "api"
            and (pks := self._records_in(call))
            and self.strikes("racing caller")
        ):
            self.race(self.dice.choice(pks))
        if self.strikes("crash before an effect"):
            crash()
        if call.service == "dynamodb" and self.strikes("throttle"):
            return aws_error("ProvisionedThroughputExceededException")
        if call.operation == "TransactWriteItems" and self.strikes("transaction conflict"):
            return aws_error("TransactionCanceledException", CancellationReasons=[{"Code": "TransactionConflict"}])
        if call.operation == "UpdateItem" and self._records_in(call) and self.strikes("transaction conflict"):
            return aws_error("TransactionConflictException")
        if call.operation == "PutItem" and b'"wake#' in call.body and self.strikes("lost wake note"):
            return json_reply(200, {})
        is_sweep = call.operation == "Scan" and b'"IndexName"' in call.body
        if is_sweep and not any(self.fired[fault] for fault in CAN_LOSE_A_NOTE):
            return json_reply(200, _NO_ROWS)  # or the sweep would hide every bug in the list of active shards
        if (index := self._index_of(call)) and self.strikes("stale index read"):
            return self.dice.choice(self._index_replies.get(index) or [json_reply(200, _NO_ROWS)])
        return None

    def _fault_after(self, call):
        if self.strikes("crash after an effect"):
            crash()
        if self.strikes("lost response"):
            lose_response(call)

    def _index_of(self, call):
        request = json.loads(call.body) if call.operation == "Query" else {}
        if "IndexName" not in request or "ExclusiveStartKey" in request:
            return None
        partition = [value["S"] for value in request["ExpressionAttributeValues"].values() if "S" in value]
        return request["IndexName"], request.get("Select"), *partition

    def _records_in(self, call):
        if call.operation not in ("PutItem", "UpdateItem", "TransactWriteItems"):
            return []
        request = json.loads(call.body)
        parts = [part for each in request.get("TransactItems", [{"": request}]) for part in each.values()]
        keys = [part.get("Key") or part["Item"] for part in parts]
        return [
            key["pk"]["S"]
            for key in keys
            if key.get("sk") == {"S": "main"} and not key["pk"]["S"].startswith(("calendar#", "pool#"))
        ]

    def _plain(self, pk):
        item = self.stored(pk)
        return {name: value.value for name, value in item.attrs.items()} if item else {}

    def apply(self, call):
        if call.operation == "SendMessageBatch":
            return self._faulty_send(json.loads(call.body))
        if call.operation == "BatchGetItem":
            return self._shuffled(json.loads(super().apply(call)[2]))
        before = {pk: self._plain(pk) for pk in self._records_in(call)}
        reply = super().apply(call)
        if index := self._index_of(call):
            self._index_replies.setdefault(index, []).append(reply)
        for pk, old in before.items():
            if (new := self._plain(pk)) != old:
                owner = next((f"{kind}#{new[name]}" for name, kind in OWNERS.items() if name in new), "none")
                archive = self.archive() if "ttl" in new else {}
                self.writes.append(
                    Write(self.now, self.clock.now(), running.get(), old, new, self._plain(owner), archive)
                )
                self.note(f"{new.get('k', pk)}: {old.get('s')} -> {new['s']} v{new['v']} {new.get('r', '')}")
        if call.operation in ("PutItem", "UpdateItem", "TransactWriteItems"):
            self._holds |= {id: row for id in HOLD_IDS if (row := self._plain(f"reservation#{id}"))}
            pools = {name: self._plain(f"pool#{name}") for name in "ab"}
            self.stock.append((pools, list(self._holds.values()), self.now))
        return reply

    def _shuffled(self, answer):
        """PynamoDB asks in the order of a set, which differs by process. DynamoDB answers in any order."""
        for items in answer["Responses"].values():
            items.sort(key=lambda item: (item["pk"]["S"], item["sk"]["S"]))
            self.dice.shuffle(items)
        return json_reply(200, answer)

    def _faulty_send(self, request):
        queue, reply = self.emulator.queues[request["QueueUrl"]], {"Successful": [], "Failed": []}
        for entry in request["Entries"]:
            lane = None if request["QueueUrl"] == self.settings.pass_queue_url else entry["MessageGroupId"]
            if self.strikes("refused message", lane):
                reply["Failed"].append({"Id": entry["Id"], "SenderFault": False, "Code": "InternalError"})
                continue
            self.messages.append(entry["MessageBody"])
            if lane is None:
                self.note(f"asks for a pass in {entry['DelaySeconds']} s: {entry['MessageBody']}")
            for _ in range(0 if self.strikes("lost message", lane) else 1 + self.strikes("duplicate message", lane)):
                late = self.dice.uniform(0, 200) if self.strikes("late message", lane) else 0  # which reorders
                queue.send(entry["MessageBody"], after(self.now, entry["DelaySeconds"] + late))
        return json_reply(200, reply)

    def _faulty_tick(self):
        for _ in range(0 if self.strikes("skipped tick") else 1 + self.strikes("doubled tick")):
            self.ticks += 1
            self._tick()

    def _faulty_ttl(self, until):
        waiting = len(self.pump.stream)
        soonest, *_ = next(self.emulator.dynamo.expiring(), [float("inf")])
        if soonest <= until.timestamp() and self.strikes("late TTL"):
            return
        self._expire(until)
        if (fresh := self.pump.stream[waiting:]) and self.strikes("replayed stream"):
            self.pump.start("replay", lambda: self.invoke("purge", {"Records": fresh}))

    def _post(self, url, headers, *arguments, **options):
        name, began = url.removeprefix("https://").partition(".")[0], seconds(self.now)
        attempt = Attempt(name, headers["webhook-id"], began, seconds(self.clock.now()))
        self.attempts.append(attempt)
        self.note(f"sends {attempt.id} to {name}")
        try:
            answer = super()._post(url, headers, *arguments, **options)
        except NotSent:
            attempt.was_answered = True
            raise
        finally:
            attempt.ended = seconds(self.now)
        attempt.was_answered, attempt.got_through = True, answer.status < 500
        attempt.retry_after = float(answer.retry_after or 0)
        return answer

    def faulty_answer(self, request):
        if self.strikes("racing caller"):
            self.race(f"reminder#{request.id}")
        if self.strikes("crash during a send"):
            return CRASH
        if self.strikes("slow receiver"):
            request.accepted = self.dice.random() < 0.5
            return HANG
        if self.strikes("lying receiver"):
            request.accepted = True
            return self.dice.choice([LOSE, Answer(502, None, MARK)])
        if self.strikes("failing receiver"):
            return self.dice.choice([REFUSE, Answer(503, None, MARK), Answer(429, "7", MARK), Answer(400, None, MARK)])
        return 204


_NO_ROWS = {"Items": [], "Count": 0, "ScannedCount": 0}
