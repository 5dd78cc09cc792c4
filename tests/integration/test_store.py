"""What the rest of the core relies on the store for."""

from itertools import product

import pytest
from pynamodb.connection import Connection
from pynamodb.exceptions import UpdateError

from duework_core.domain import keys, states
from duework_core.domain.times import after
from duework_core.store import binding, table
from duework_core.store.items import Item
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.timers import Timer
from duework_core.store.writes import LostRace, failed_its_condition, save


def reminder(world, key="k"):
    return table.get(world.runtime, Reminder, keys.reminder_id(key))


def test_save_returns_the_stored_row_and_changes_no_argument(world, shop):
    world.remind(delay_seconds=600)
    changed = reminder(world).copy()
    changed.note = "seen"
    before = dict(changed.attribute_values)
    saved = save(world.runtime, changed)
    assert changed.attribute_values == before and changed.changed_fields == {"note"}
    assert (saved.version, saved.note, saved.changed_fields) == (2, "seen", set())
    with pytest.raises(LostRace):
        save(world.runtime, changed)


def test_pynamodb_still_gives_its_models_connection(world):
    """binding.py calls PynamoDB's private `_get_connection`. If an upgrade breaks this, mend it there."""
    connection = binding.connection()
    assert isinstance(connection, Connection) and connection is binding.connection()
    assert Reminder._get_connection().connection.client is connection.client


def holds_on_the_row(owner, condition):
    try:
        Item(owner.pk, owner.sk).update([Item.write_id.set("probe")], condition)
    except UpdateError as error:
        assert failed_its_condition(error)
        return False
    return True


def owner_and_reminder(world, kind):
    if kind is Reservation:
        id, key = "8472", world.hold()["reminders"][0]
    elif kind is Timer:
        steps = [{"name": "warning", "offset_seconds": -600}]
        id, key = "t", world.put("/v1/timers/t", destination="shop", delay_seconds=1800, steps=steps)["steps"][0]["key"]
    else:
        id, key = "r", world.rule()["open_reminders"][0]
    return table.get(world.runtime, kind, id), reminder(world, key)


@pytest.mark.parametrize(
    ("kind", "end", "owner_states"),
    [
        (Reservation, "expires_at", [states.HELD, states.CONFIRMED, states.CANCELLED, states.EXPIRED]),
        (Timer, "at", states.OF_A_TIMER),
        (Rule, "next_at", [states.ACTIVE, states.PAUSED, states.RUN_OUT, states.DELETED]),
    ],
)
def test_owner_refuses_exactly_when_its_start_condition_fails(world, shop, kind, end, owner_states):
    stored, made = owner_and_reminder(world, kind)
    ends_at, answers = getattr(stored, end), set()
    for state, allowed, moved_seconds in product(owner_states, [None, {made.id}, {"another"}], [-60, 0, 60]):
        owner = stored.copy()
        owner.state = state
        setattr(owner, end, after(ends_at, moved_seconds))
        if kind is not Rule:
            owner.allowed_ids = allowed
        if kind is Timer and state == states.CANCELLED:  # no transition leaves it any other way
            owner = owner.cancelled("someone", set(), world.now)
        owner.save()
        for now in (after(ends_at, seconds) for seconds in (-61, -60, 0, 60)):
            may_start = holds_on_the_row(owner, kind.start_condition(made, now))
            must_follow = kind is Timer and moved_seconds  # it is not refused, but must first take the new time
            is_allowed = kind.refusal(owner, made, now) is None and not must_follow
            assert may_start == is_allowed, (state, allowed, moved_seconds, now)
            answers.add(may_start)
    assert answers == {True, False}
