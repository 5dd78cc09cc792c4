"""How a timer's steps and its countdown are stored, each as JSON."""

import json

from pynamodb.attributes import Attribute
from pynamodb.constants import STRING

from duework_core.domain import keys
from duework_core.domain.deadlines import Countdown, Pause
from duework_core.domain.timers import Step, StepSpec
from duework_core.domain.times import from_millis, to_millis


class StepsAttribute(Attribute[list[Step]]):
    attr_type = STRING

    def serialize(self, value: list[Step]) -> str:
        def stored(step: Step) -> dict[str, object]:
            spec = step.spec
            optional = {
                "destination": spec.destination,
                "send_if_past": spec.if_past == "send",
                "withdrawn": step.is_withdrawn,
                "sent_key": step.sent_key,
            }
            given = {name: each for name, each in optional.items() if each}
            times = {"due": to_millis(step.due_at), "key": step.key}
            return {"name": spec.name, "offset_seconds": spec.offset_seconds, **given, **times}

        return keys.compact_json([stored(step) for step in value])

    def deserialize(self, value: str) -> list[Step]:
        steps = []
        for each in json.loads(value):
            if_past = "send" if each.get("send_if_past") else "skip"
            spec = StepSpec(each["name"], each["offset_seconds"], each.get("destination"), if_past)
            steps.append(Step(spec, from_millis(each["due"]), each["key"], "withdrawn" in each, each.get("sent_key")))
        return steps


class CountdownAttribute(Attribute[Countdown | None]):
    attr_type = STRING

    def serialize(self, value: Countdown) -> str:
        pauses = [[to_millis(since), until and to_millis(until)] for since, until in value.pauses]
        started_at = value.started_at and to_millis(value.started_at)
        return keys.compact_json([to_millis(value.since), value.seconds, pauses, started_at])

    def deserialize(self, value: str) -> Countdown:
        since, seconds, spans, started = json.loads(value)
        pauses = tuple(Pause(from_millis(start), None if end is None else from_millis(end)) for start, end in spans)
        return Countdown(from_millis(since), float(seconds), pauses, None if started is None else from_millis(started))
