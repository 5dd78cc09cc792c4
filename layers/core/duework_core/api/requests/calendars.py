"""The bodies of requests about calendars."""

import re
from datetime import date
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from duework_core.api.fields import Zone
from duework_core.api.requests.common import Request
from duework_core.domain import calendars
from duework_core.domain.times import END_OF_TIME, EPOCH


def _days(text: str) -> str:
    calendars.weekdays(text)
    return text


def _time_of_day(text: str) -> str:
    calendars.time_of_day(text)
    return text.zfill(5)


def _country(text: str) -> str:
    code = text.strip().upper()
    if not re.fullmatch(r"[A-Z]{2}(-[A-Z0-9]{1,3})?", code):
        raise ValueError("must be an ISO 3166 country or subdivision, as in DE or DE-BY")
    calendars.holidays_in(code, EPOCH.year)
    return code


def _is_written_as_a_date(value: object) -> object:
    if not (isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value)):
        raise ValueError("must be a date, as in 2026-12-24")
    return value


TimeOfDay = Annotated[str, AfterValidator(_time_of_day)]
Date = Annotated[date, Field(ge=EPOCH.date(), lt=END_OF_TIME.date()), BeforeValidator(_is_written_as_a_date)]


class Hours(Request):
    days: Annotated[str, Field(max_length=80), AfterValidator(_days)]
    opens: TimeOfDay = Field(alias="from")
    closes: TimeOfDay = Field(alias="to", description="Not included. Earlier than `from` for a night shift.")

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.opens in (self.closes, "24:00"):
            raise ValueError("from: must be before 24:00, and not the same as to. All day is 00:00 to 24:00")
        return self


class PutCalendar(Request):
    timezone: Zone
    hours: list[Hours] | None = Field(default=None, max_length=50, description="Always open if left out.")
    holidays: Annotated[str, AfterValidator(_country)] | None = None
    closed: list[Date] = Field(default=[], max_length=400)
    open: list[Date] = Field(default=[], max_length=400, description="Holidays on which it opens as usual.")

    @model_validator(mode="after")
    def _has_no_day_twice(self) -> Self:
        if both := set(self.closed) & set(self.open):
            raise ValueError(f"{min(both)} is in both closed and open")
        return self

    def terms(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
