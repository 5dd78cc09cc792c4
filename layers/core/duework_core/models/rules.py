"""Recurring rules, their schedules and their occurrences."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, cast

from pydantic import Field, ModelWrapValidatorHandler, field_validator, model_validator

from duework_core.domain import keys, recurrence, states, times
from duework_core.domain.errors import Invalid
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import EPOCH, zone
from duework_core.models.common import Bulk, Effects, Record, Request, Shape, WithEventType
from duework_core.models.fields import TEN_YEARS_SECONDS, Name, Seconds, Time, TimeIn, Zone, extensible
from duework_core.models.reminders import ReminderState


class Schedule(Request):
    cron: str | None = Field(default=None, max_length=256)
    every_seconds: int | None = Field(default=None, strict=True, ge=60, le=TEN_YEARS_SECONDS)
    timezone: Zone = "UTC"
    starts_at: TimeIn | None = None
    ends_at: TimeIn | None = None
    on_gap: Literal["run", "skip"] = "run"
    rrule: str | None = Field(
        default=None, max_length=20_000, description="RFC 5545, with any EXDATE lines. The local starts_at is DTSTART."
    )
    calendar: Name | None = None
    on_closed: Literal["skip", "next", "previous"] | None = Field(default=None, description="skip if left out.")

    _written_bounds: Sequence[str] = ()  # starts_at and ends_at, as the caller wrote them

    @model_validator(mode="wrap")
    @classmethod
    def _keep_written_bounds(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        schedule = validate(given)
        if isinstance(given, dict):
            schedule._written_bounds = [str(given[name]) for name in ("starts_at", "ends_at") if given.get(name)]
        return schedule

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, expression: str | None) -> str | None:
        from duework_core.domain import cron

        if expression is not None:
            zone_name, fields = cron.split_zone(expression)
            cron.parse(fields, None if zone_name is None else zone(zone_name).key)
        return expression

    @field_validator("rrule")
    @classmethod
    def _is_rrule(cls, text: str | None) -> str | None:
        from duework_core.domain import rrule

        if text is not None:
            rrule.parse(text)
        return text

    def _take_zone_from_cron(self, expression: str) -> None:
        from duework_core.domain import cron

        zone_name, self.cron = cron.split_zone(expression)
        if zone_name:
            if "timezone" in self.model_fields_set and self.timezone != zone(zone_name).key:
                raise ValueError(f"cron names the zone {zone_name}, and timezone names {self.timezone}. Give one")
            self.timezone = zone(zone_name).key

    @model_validator(mode="after")
    def _fires(self) -> Self:
        if [self.cron, self.every_seconds, self.rrule].count(None) != 2:
            raise ValueError("give either cron or every_seconds or rrule")
        if self.cron:
            self._take_zone_from_cron(self.cron)
        elif not self.starts_at:
            raise ValueError(f"{'rrule' if self.rrule else 'every_seconds'} needs starts_at, the first occurrence")
        if self.on_closed and not self.calendar:
            raise ValueError("on_closed needs a calendar")
        if self.rrule and self.on_gap == "skip":
            raise ValueError("on_gap is for cron. An rrule keeps the offset from before the gap")
        # A time that the clock skips every year now may once have existed, so look from recent years on.
        since = EPOCH if self.starts_at or self.ends_at else EPOCH.replace(year=2026)
        if Recurrence.of(self.stored()).first_after(since) is None:
            raise ValueError("never fires: no time fits its fields, starts_at, ends_at and on_gap")
        return self

    @property
    def zone(self) -> str | None:
        """Return the zone that it names, in `timezone`, in its cron or in brackets on a time."""
        in_brackets = next(filter(None, map(times.zone_of, self._written_bounds)), None)
        return self.timezone if "timezone" in self.model_fields_set else in_brackets

    def check_as_new(self) -> None:
        """Raise Invalid if it would not do what its author meant. A repeat of a stored one is not checked so."""
        from duework_core.domain import cron, excluded_dates

        if self.cron and (step := cron.overlong_step(self.cron)):
            raise Invalid(
                f"schedule.cron: {step}, since cron starts again each time round. Use every_seconds or an rrule."
            )
        named = [name for name in excluded_dates.zones_named(self.rrule or "") if name != "UTC"]
        is_local = named or any(map(times.offset_of, self._written_bounds))
        if is_local and not self.zone and (self.every_seconds is None or self.calendar):
            example = named[0] if named else "America/Los_Angeles"
            raise Invalid(
                f"schedule.timezone: is required, since an offset is no zone. Give one such as {example}, or UTC."
            )

    def stored(self) -> recurrence.Schedule:
        fields = self.model_dump(mode="json", exclude_none=True) | {"timezone": self.zone or "UTC"}
        return cast(recurrence.Schedule, fields)


class Preview(Request):
    schedule: Schedule
    after: TimeIn | None = None
    count: int = Field(default=5, strict=True, ge=1, le=100)


class PutRule(WithEventType):
    schedule: Schedule
    catch_up: Literal["latest", "all", "skip"] = "latest"
    max_lateness_seconds: Seconds | None = None

    @property
    def zone(self) -> str | None:
        return super().zone or self.schedule.zone

    def fingerprint(self) -> str:
        """Hash the schedule's zone too, which no field shows if it is in brackets, or is UTC."""
        return keys.fingerprint([self.fingerprint_without_zone(), self.schedule.zone])

    def fingerprint_without_zone(self) -> str:
        """Return the hash that release 1.2 stored."""
        return super().fingerprint()


class Skip(Request):
    at: TimeIn


class Backfill(Bulk):
    since: TimeIn
    until: TimeIn = Field(description="Both this and `since` are included.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.until < self.since:
            raise ValueError("until: must not be earlier than since")
        return self


class Skipped(Shape):
    first_at: Time
    last_at: Time
    count: int


class Rule(Record):
    state: Annotated[
        str, extensible(states.ACTIVE, states.PAUSED, states.RUN_OUT, states.DELETED, states.UNREADABLE)
    ] = Field(description="If it is `unreadable`, put it again or delete it.")
    event_type: str | None
    schedule: dict[str, Any]
    description: str = Field(description="Its schedule, in plain words.")
    catch_up: str
    revision: int
    revised_at: Time
    revised_by: str
    next_at: Time | None
    skipped_count: int
    skipped_capped: bool = Field(description="It is a lower bound: a pause counts up to 1,000.")
    last_skipped: Skipped | None
    skips: list[Time] = Field(description="Coming occurrences that will be dropped.")
    excluded: list[str] = Field(description="The local dates, and the times, that its rrule excludes.")
    max_lateness_seconds: int | None
    warnings: list[str]
    ended_by: str | None = Field(description="Who deleted it.")
    open_reminders: list[str] = Field(description="At most 100.")
    effects: Effects = None


class Revision(Shape):
    revision: int
    revised_at: Time
    revised_by: str
    destination: str
    subject: str | None
    event_type: str | None
    schedule: dict[str, Any]
    catch_up: str


class Occurrence(Shape):
    at: Time
    key: str
    revision: int
    finding: str
    moved_to: Time | None = Field(description="If its calendar is closed then, when it runs instead.")
    state: ReminderState | None = Field(description="The reminder's, if there is one.")
    why: str


class Occurrences(Shape):
    description: str
    occurrences: list[Time]
    timezone: str
    local_times: list[str] = Field(description="The same occurrences, in that zone.")
    warnings: list[str]
