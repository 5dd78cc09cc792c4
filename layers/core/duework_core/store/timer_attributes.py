"""How a timer's steps and its countdown are stored, each as JSON."""

import json
from dataclasses import fields
from typing import Any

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
            spec = {each.name: getattr(step.spec, each.name) for each in fields(StepSpec)}
            given = {each.name: spec[each.name] for each in fields(StepSpec) if spec[each.name] != each.default}
            marks = {"withdrawn": step.is_withdrawn, "sent_keys": step.sent_keys}
            return (
                given
                | {name: mark for name, mark in marks.items() if mark}
                | {"due": to_millis(step.due_at), "key": step.key}
            )

        return keys.compact_json([stored(step) for step in value])

    def deserialize(self, value: str) -> list[Step]:
        def parsed(each: dict[str, Any]) -> Step:
            spec = StepSpec(**{field.name: each[field.name] for field in fields(StepSpec) if field.name in each})
            return Step(
                spec, from_millis(each["due"]), each["key"], "withdrawn" in each, tuple(each.get("sent_keys", ()))
            )

        return [parsed(each) for each in json.loads(value)]


class CountdownAttribute(Attribute[Countdown | None]):
    attr_type = STRING

    def serialize(self, value: Countdown) -> str:
        pauses = [[to_millis(since), until and to_millis(until)] for since, until in value.pauses]
        started_at = value.started_at and to_millis(value.started_at)
        return keys.compact_json([to_millis(value.since), value.seconds, pauses, started_at, value.days])

    def deserialize(self, value: str) -> Countdown:
        since, seconds, spans, started, days = json.loads(value)
        pauses = tuple(Pause(from_millis(start), None if end is None else from_millis(end)) for start, end in spans)
        started_at = None if started is None else from_millis(started)
        return Countdown(from_millis(since), float(seconds), pauses, started_at, int(days))
