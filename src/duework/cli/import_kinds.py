"""The kinds of row that `duework import` accepts: reminders, timers and pools."""

from typing import Any, NamedTuple

from duework_core.models.common import Request
from duework_core.models.fields import Name, Text
from duework_core.models.pools import NamedPool
from duework_core.models.reminders import NewReminder
from duework_core.models.timers import NamedTimer, Sequenced

Fields = dict[str, Any]


class _CancelReminder(Request):
    key: Text


class _CancelTimer(Sequenced):
    name: Name


class Kind(NamedTuple):
    noun: str
    name: str  # the column that identifies a row
    needs: tuple[str, ...]  # a row must have one of these columns
    others: tuple[str, ...]
    model: type[Request]
    cancel_model: type[Request] = Request

    @property
    def columns(self) -> tuple[str, ...]:
        return self.name, *self.needs, *self.others


_SENDING = ("destination", "event_type", "subject", "recipient", "timezone", "payload")
_OF_A_TIMER = ("sequence", "started_at", "calendar", *_SENDING)
REMINDER = Kind("reminder", "key", ("due_at", "delay_seconds"), ("deliver_by", *_SENDING), NewReminder, _CancelReminder)
TIMER = Kind("timer", "name", ("at", "delay_seconds", "delay_days"), _OF_A_TIMER, NamedTimer, _CancelTimer)
POOL = Kind("pool", "name", ("capacity",), (), NamedPool)
KINDS = {"reminders": REMINDER, "timers": TIMER, "pools": POOL}
