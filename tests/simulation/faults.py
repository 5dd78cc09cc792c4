"""A world that goes wrong by its seed, and writes down everything that happens in it."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from random import Random

from duework.local.emulator import json_reply
from duework_core.channels.http import Answer
from duework_core.domain.times import after, stamp
from tests.support.world import CRASH, HANG, LOSE, REFUSE, World, aws_error, crash, lose_response, running

MARK = "M4RKED"
OWNERS = {"hi": "reservation", "ri": "rule", "ti": "timer"}
MOST_SKEW_SECONDS = 5  # so two clocks differ by up to the 10 s that G4 allows

# The most that each can happen, as a share of its chances. A seed turns some off and scales the rest.
FAULTS = {
    "crash before an effect": 0.02,
    "crash after an effect": 0.02,
    "lost response": 0.05,
    "throttle": 0.04,
    "transaction conflict": 0.1,
    "stalled call": 0.015,
    "stale index read": 0.4,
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


@dataclass
class Write:
    at: datetime
    writer_at: datetime
    writer: object
    before: dict
    after: dict
    others: dict  # the owner of a reminder, as it stood
    archive: dict


class FaultyWorld(World):
    def __init__(self, seed):
        self.dice = Random(seed)
        super().__init__(seed=seed, content_days=1, transport_days=1, outcome_days=3, retry_max_attempts=4, page_size=3)
        self.rates = {name: most * self.dice.choice([0, 0.3, 1]) for name, most in FAULTS.items()}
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

    def strikes(self, fault):
        if not self.faulty or self.dice.random() >= self.rates[fault]:
            return False
        self.fired[fault] += 1
        self.note(f"FAULT {fault}")
        return True

    def skew_seconds(self):
        return round(self.dice.uniform(-MOST_SKEW_SECONDS, MOST_SKEW_SECONDS), 3) if self.strikes("clock skew") else 0

    def latency_seconds(self):
        """Every call gives way for a random time, which is what interleaves the functions."""
        return self.dice.uniform(5, 70) if self.strikes("stalled call") else self.dice.choice([0.004, 0.02, 0.3])

    def _fault_before(self, call):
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
            self._holds |= {id: row for id in "gh" if (row := self._plain(f"reservation#{id}"))}
            self.stock.append(({name: self._plain(f"pool#{name}") for name in "ab"}, list(self._holds.values())))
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
            if self.strikes("refused message"):
                reply["Failed"].append({"Id": entry["Id"], "SenderFault": False, "Code": "InternalError"})
                continue
            self.messages.append(entry["MessageBody"])
            for _ in range(0 if self.strikes("lost message") else 1 + self.strikes("duplicate message")):
                late = self.dice.uniform(0, 200) if self.strikes("late message") else 0  # which also reorders
                queue.send(entry["MessageBody"], after(self.now, entry["DelaySeconds"] + late))
        return json_reply(200, reply)

    def _faulty_tick(self):
        for _ in range(0 if self.strikes("skipped tick") else 1 + self.strikes("doubled tick")):
            self._tick()

    def _faulty_ttl(self, until):
        waiting = len(self.pump.stream)
        soonest, *_ = next(self.emulator.dynamo.expiring(), [float("inf")])
        if soonest <= until.timestamp() and self.strikes("late TTL"):
            return
        self._expire(until)
        if (fresh := self.pump.stream[waiting:]) and self.strikes("replayed stream"):
            self.pump.start("replay", lambda: self.invoke("purge", {"Records": fresh}))

    def faulty_answer(self, request):
        self.note(f"sends {request.key}")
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
