"""Calendars."""

import re
from datetime import date
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from duework_core.domain import calendars, public_holidays
from duework_core.domain.times import END_OF_TIME, EPOCH
from duework_core.models.common import Request, Shape
from duework_core.models.fields import Time, Zone


def _days(text: str) -> str:
    calendars.weekdays(text)
    return text


def _time_of_day(text: str) -> str:
    """Return a time as HH:MM. A database writes its seconds too, and the end of a day as 23:59:59."""
    text = re.sub(r"^23:59:59(\.[0-9]+)?$", "24:00", text.strip())
    text = re.sub(r"^([0-9]+:[0-9]+):00(\.0+)?$", r"\1", text)
    calendars.time_of_day(text)
    return text.zfill(5)


def _country(text: str) -> str:
    code = text.strip().upper()
    if not re.fullmatch(r"[A-Z]{2}(-[A-Z0-9]{1,3})?", code):
        raise ValueError("must be an ISO 3166 country or subdivision, as in DE or DE-BY")
    public_holidays.categories_of(code)
    return code


def _is_written_as_a_date(value: object) -> object:
    if not (isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value)):
        raise ValueError("must be a date, as in 2026-12-24")
    return value


TimeOfDay = Annotated[str, AfterValidator(_time_of_day)]
Date = Annotated[date, Field(ge=EPOCH.date(), lt=END_OF_TIME.date()), BeforeValidator(_is_written_as_a_date)]


class Shift(Request):
    opens: TimeOfDay = Field(alias="from")
    closes: TimeOfDay = Field(alias="to", description="Not included. Earlier than `from` for a night shift.")

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.opens in (self.closes, "24:00"):
            raise ValueError("from: must be before 24:00, and not the same as to. All day is 00:00 to 24:00")
        return self


class Hours(Shift):
    days: Annotated[str, Field(max_length=80), AfterValidator(_days)]


class SpecialHours(Shift):
    date: Date


class PutCalendar(Request):
    timezone: Zone
    hours: list[Hours] | None = Field(default=None, max_length=50, description="Always open if left out.")
    holidays: Annotated[str, AfterValidator(_country)] | None = None
    closed: list[Date] = Field(default=[], max_length=400)
    open: list[Date] = Field(default=[], max_length=400, description="Holidays on which it opens as usual.")
    special_hours: list[SpecialHours] = Field(
        default=[], max_length=400, description="They replace that date's usual hours, even on a holiday."
    )
    holiday_categories: list[Annotated[str, StringConstraints(to_lower=True, max_length=32)]] = Field(
        default=["public"],
        min_length=1,
        max_length=20,
        description="They add to the public holidays. The Python package `holidays` names them.",
    )

    @model_validator(mode="after")
    def _has_no_day_twice(self) -> Self:
        if both := set(self.closed) & set(self.open):
            raise ValueError(f"{min(both)} is in both closed and open")
        if both := set(self.closed) & {each.date for each in self.special_hours}:
            raise ValueError(f"{min(both)} is in both closed and special_hours")
        return self

    @model_validator(mode="after")
    def _has_known_categories(self) -> Self:
        known = public_holidays.categories_of(self.holidays) if self.holidays else public_holidays.PUBLIC
        if unknown := [each for each in self.holiday_categories if each not in known]:
            cause = (
                f"{self.holidays} has no {unknown[0]!r}. It has {', '.join(known)}"
                if self.holidays
                else "needs holidays"
            )
            raise ValueError(f"holiday_categories: {cause}")
        return self

    def terms(self) -> dict[str, Any]:
        categories = list(dict.fromkeys([*public_holidays.PUBLIC, *self.holiday_categories]))
        return self.model_copy(update={"holiday_categories": categories}).as_given()

    def as_given(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class ClosedDay(Shape):
    date: date
    name: str


class Calendar(Shape):
    name: str
    timezone: str
    hours: list[dict[str, str]] | None
    holidays: str | None
    closed: list[date]
    open: list[date]
    special_hours: list[dict[str, str]] = Field(description="Each has `date`, `from` and `to`.")
    holiday_categories: list[str]
    created_at: Time
    updated_at: Time
    is_open: bool
    next_open_at: Time | None = Field(description="Now, if it is open.")
    closed_days: list[ClosedDay] = Field(description="Holidays and closed dates, by default in the coming year.")
