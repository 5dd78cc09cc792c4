"""Compares the rows of an import with the work that is stored under their names."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from duework.cli.import_kinds import Fields
from duework.cli.import_rows import Row, batches
from duework.client import Client
from duework.errors import NotFound
from duework_core.domain import states
from duework_core.models.timers import NamedTimer, Timer

_PARALLEL_READS = 8  # the API has no batch of reads


def new_lines(client: Client, rows: Iterable[Row]) -> list[int]:
    """Return those that would make work. For a timer, so would another time, another step or a put after a cancel."""

    def is_stored(row: Row) -> bool:
        with suppress(NotFound):
            if "key" in row.request:
                return bool(client.get_reminder(str(row.request["key"])))
            put = NamedTimer.model_validate(row.request)
            stored = client.get_timer(put.name)
            has_its_steps = {step.name for step in put.steps} <= {step.name for step in stored.steps}
            return _has_time_of(put, stored) and has_its_steps and stored.state != states.CANCELLED
        return False

    with ThreadPoolExecutor(_PARALLEL_READS) as pool:
        found = (pair for batch in batches(rows) for pair in zip(batch, pool.map(is_stored, batch), strict=True))
        return [row.line for row, is_there in found if not is_there]


def puts_for(client: Client, rows: list[Row]) -> Iterator[Fields]:
    """Return each row's put. It is release 1.2's if the timer is stored with no zone or days, and has not moved.

    Any other put would be a change, which restarts a delay, clashes with a sequence, or moves a step that was sent.
    """

    def put_for(row: Row) -> Fields:
        with suppress(NotFound):
            if row.as_of_1_2 and not (put := NamedTimer.model_validate(row.as_of_1_2)).counts_days:
                stored = client.get_timer(put.name)
                is_of_1_2 = stored.timezone is None and all(step.offset_days is None for step in stored.steps)
                has_its_sequence = put.sequence is not None and put.sequence == stored.sequence
                if stored.at and is_of_1_2 and (has_its_sequence or _has_time_of(put, stored)):
                    return row.as_of_1_2
        return row.request

    with ThreadPoolExecutor(_PARALLEL_READS) as pool:
        return pool.map(put_for, rows)


def _has_time_of(put: NamedTimer, stored: Timer) -> bool:
    return stored.at == put.at if put.at else stored.started_at == put.started_at
