"""Made from the OpenAPI document by `make clients`. Do not edit it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from typing import Any, Literal, Required, TypedDict

from duework_core.models.calendars import Calendar
from duework_core.models.destinations import Destination, SavedDestination
from duework_core.models.operations import (
    AuditEntry,
    Settled,
    Status,
)
from duework_core.models.opt_outs import OptOut
from duework_core.models.pools import Pool
from duework_core.models.reminders import Reminder
from duework_core.models.reservations import Reservation
from duework_core.models.rules import Occurrence, Occurrences, Revision, Rule
from duework_core.models.timers import SavedTimer, Timer, TimerRevision

ROUTES = {
    "add_opt_out": ("POST", "/v1/opt-outs"),
    "add_opt_outs": ("POST", "/v1/opt-outs/batch"),
    "add_receipt": ("POST", "/v1/reminders/receipt"),
    "adjust_pool": ("POST", "/v1/pools/{}/adjust"),
    "backfill_rule": ("POST", "/v1/rules/{}/backfill"),
    "cancel_reminder": ("POST", "/v1/reminders/cancel"),
    "cancel_reservation": ("POST", "/v1/reservations/{}/cancel"),
    "cancel_subject": ("POST", "/v1/subjects/cancel"),
    "cancel_timer": ("POST", "/v1/timers/{}/cancel"),
    "check_opt_out": ("POST", "/v1/opt-outs/check"),
    "check_pool": ("GET", "/v1/pools/{}/check"),
    "compare_occurrences": ("GET", "/v1/rules/{}/occurrences"),
    "confirm_reservation": ("POST", "/v1/reservations/{}/confirm"),
    "create_reminder": ("POST", "/v1/reminders"),
    "create_reminders": ("POST", "/v1/reminders/batch"),
    "create_reservation": ("POST", "/v1/reservations"),
    "delete_calendar": ("DELETE", "/v1/calendars/{}"),
    "delete_destination": ("DELETE", "/v1/destinations/{}"),
    "delete_pool": ("DELETE", "/v1/pools/{}"),
    "delete_rule": ("DELETE", "/v1/rules/{}"),
    "erase_destination": ("POST", "/v1/destinations/{}/erase"),
    "erase_subject": ("POST", "/v1/subjects/erase"),
    "extend_reservation": ("POST", "/v1/reservations/{}/extend"),
    "finish_restore": ("POST", "/v1/restore/finish"),
    "get_calendar": ("GET", "/v1/calendars/{}"),
    "get_destination": ("GET", "/v1/destinations/{}"),
    "get_openapi": ("GET", "/v1/openapi.json"),
    "get_pool": ("GET", "/v1/pools/{}"),
    "get_reminder": ("GET", "/v1/reminders/{}"),
    "get_reservation": ("GET", "/v1/reservations/{}"),
    "get_rule": ("GET", "/v1/rules/{}"),
    "get_status": ("GET", "/v1/status"),
    "get_timer": ("GET", "/v1/timers/{}"),
    "list_audit": ("GET", "/v1/audit"),
    "list_calendars": ("GET", "/v1/calendars"),
    "list_destinations": ("GET", "/v1/destinations"),
    "list_pools": ("GET", "/v1/pools"),
    "list_reminders": ("GET", "/v1/reminders"),
    "list_reservations": ("GET", "/v1/reservations"),
    "list_revisions": ("GET", "/v1/rules/{}/revisions"),
    "list_rules": ("GET", "/v1/rules"),
    "list_timer_revisions": ("GET", "/v1/timers/{}/revisions"),
    "list_timer_sent": ("GET", "/v1/timers/{}/sent"),
    "list_timers": ("GET", "/v1/timers"),
    "move_timer": ("POST", "/v1/timers/{}/move"),
    "pause": ("POST", "/v1/pause"),
    "pause_rule": ("POST", "/v1/rules/{}/pause"),
    "pause_timer": ("POST", "/v1/timers/{}/pause"),
    "preview_schedule": ("POST", "/v1/schedules/preview"),
    "put_calendar": ("PUT", "/v1/calendars/{}"),
    "put_destination": ("PUT", "/v1/destinations/{}"),
    "put_pool": ("PUT", "/v1/pools/{}"),
    "put_pools": ("POST", "/v1/pools/batch"),
    "put_rule": ("PUT", "/v1/rules/{}"),
    "put_timer": ("PUT", "/v1/timers/{}"),
    "put_timers": ("POST", "/v1/timers/batch"),
    "release_reservation": ("POST", "/v1/reservations/{}/release"),
    "remove_opt_out": ("POST", "/v1/opt-outs/remove"),
    "replay_reminders": ("POST", "/v1/reminders/replay"),
    "resolve_reminder": ("POST", "/v1/reminders/resolve"),
    "resume": ("POST", "/v1/resume"),
    "resume_rule": ("POST", "/v1/rules/{}/resume"),
    "resume_timer": ("POST", "/v1/timers/{}/resume"),
    "retry_all": ("POST", "/v1/reminders/retry-all"),
    "retry_reminder": ("POST", "/v1/reminders/retry"),
    "rotate_secret": ("POST", "/v1/destinations/{}/rotate-secret"),
    "search_archive": ("GET", "/v1/archive"),
    "set_rate": ("POST", "/v1/rate"),
    "skip_occurrence": ("POST", "/v1/rules/{}/skip"),
    "sweep": ("POST", "/v1/retention/sweep"),
    "update_reservation": ("PATCH", "/v1/reservations/{}"),
}


class CancelSubjectFields(TypedDict, total=False):
    dry_run: bool | None


class EraseDestinationFields(TypedDict, total=False):
    dry_run: bool | None


class EraseSubjectFields(TypedDict, total=False):
    dry_run: bool | None


class ReplayRemindersFields(TypedDict, total=False):
    dry_run: bool | None
    keys: Iterable[str] | None
    key: Required[str]
    since: datetime | str | None
    until: datetime | str | None


class RetryAllFields(TypedDict, total=False):
    dry_run: bool | None
    keys: Iterable[str] | None
    state: Literal["failed", "unknown"] | str
    unchanged_since: datetime | str | None
    allow_duplicate: bool | None


class RotateSecretFields(TypedDict, total=False):
    secret: str | None


class SearchArchiveFields(TypedDict, total=False):
    key: str | None
    subject: str | None
    since: date | str | None
    until: date | str | None


class UpdateReservationFields(TypedDict, total=False):
    dry_run: bool | None
    expected_version: int | None
    expires_at: datetime | str | None
    items: Iterable[Mapping[str, Any]] | None
    remind_before_seconds: Iterable[int] | None
    timezone: str | None
    recipient: str | None
    message: Mapping[str, Any] | None
    payload: Mapping[str, Any] | None


class Operations(ABC):
    """The methods that make one request, or read the items of all its pages."""

    @abstractmethod
    def _call(self, operation: str, /, *path_values: str, **fields: Any) -> Any: ...

    @abstractmethod
    def _items(self, operation: str, /, *path_values: str, **fields: Any) -> Iterator[Any]: ...

    def add_opt_out(self, recipient: str, *, destination: str | None = None) -> OptOut:
        """Send nothing more to an address, even of what is already scheduled. The same request again is safe."""
        return OptOut(**self._call("add_opt_out", recipient=recipient, destination=destination))

    def add_receipt(
        self,
        key: str | None = None,
        *,
        id: str | None = None,
        status: Literal["accepted_by_server", "bounced", "complained"] | str,
    ) -> Reminder:
        """Say what became of a message after it was sent. A bounce makes its fallback, and a complaint opts out."""
        return Reminder(**self._call("add_receipt", key=key, id=id, status=status))

    def adjust_pool(self, name: str, *, allow_overbooked: bool | None = None, key: str, by: int) -> Pool:
        """Change a pool's capacity, once for each key."""
        return Pool(**self._call("adjust_pool", name, allow_overbooked=allow_overbooked, key=key, by=by))

    def backfill_rule(
        self, id: str, *, dry_run: bool | None = None, since: datetime | str, until: datetime | str
    ) -> list[str]:
        """Make a page of the occurrences that were missed or dropped from `since` to `until`, and list their keys.

        The client follows `next_cursor` to the last page.
        """
        return list(self._items("backfill_rule", id, dry_run=dry_run, since=since, until=until))

    def cancel_reminder(self, key: str | None = None, *, id: str | None = None) -> Reminder:
        """Cancel a reminder."""
        return Reminder(**self._call("cancel_reminder", key=key, id=id))

    def cancel_reservation(
        self, id: str, *, dry_run: bool | None = None, expected_version: int | None = None, notify: bool | None = None
    ) -> Reservation:
        """Cancel a hold before it expires, and give its items back."""
        return Reservation(
            **self._call("cancel_reservation", id, dry_run=dry_run, expected_version=expected_version, notify=notify)
        )

    def cancel_timer(
        self, name: str, *, dry_run: bool | None = None, sequence: int | None = None, at: datetime | str | None = None
    ) -> SavedTimer:
        """Cancel a timer. With a sequence, the cancel is kept even if there is no such timer yet."""
        return SavedTimer(**self._call("cancel_timer", name, dry_run=dry_run, sequence=sequence, at=at))

    def check_opt_out(self, recipient: str, *, destination: str | None = None) -> OptOut:
        """Say whether an address has opted out, when, and by whom."""
        return OptOut(**self._call("check_opt_out", recipient=recipient, destination=destination))

    def list_occurrences(
        self,
        id: str,
        *,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        order: Literal["asc", "desc"] | str | None = None,
        include_closed: bool | None = None,
    ) -> Iterator[Occurrence]:
        """Set what a rule should have made after `since` (7 days ago) up to `until` (now) beside what it made.

        With order=desc the newest comes first, and `since` is by default its creation. `include_closed` adds the
        times that its calendar drops or moves.

        The client follows `next_cursor` to the last page.
        """
        return (
            Occurrence(**item)
            for item in self._items(
                "compare_occurrences", id, since=since, until=until, order=order, include_closed=include_closed
            )
        )

    def confirm_reservation(self, id: str, *, expected_version: int | None = None) -> Reservation:
        """Confirm a hold before it expires."""
        return Reservation(**self._call("confirm_reservation", id, expected_version=expected_version))

    def create_reminder(
        self,
        key: str,
        *,
        destination: str,
        subject: str | None = None,
        recipient: str | None = None,
        message: Mapping[str, Any] | None = None,
        payload: Mapping[str, Any] | None = None,
        fallback: Mapping[str, Any] | None = None,
        window: Mapping[str, Any] | None = None,
        timezone: str | None = None,
        event_type: str | None = None,
        due_at: datetime | str | None = None,
        delay_seconds: float | None = None,
        deliver_by: datetime | str | None = None,
    ) -> Reminder:
        """Create a reminder. The same request again is safe."""
        return Reminder(
            **self._call(
                "create_reminder",
                destination=destination,
                subject=subject,
                recipient=recipient,
                message=message,
                payload=payload,
                fallback=fallback,
                window=window,
                timezone=timezone,
                event_type=event_type,
                key=key,
                due_at=due_at,
                delay_seconds=delay_seconds,
                deliver_by=deliver_by,
            )
        )

    def create_reservation(
        self,
        id: str,
        *,
        destination: str,
        subject: str | None = None,
        recipient: str | None = None,
        message: Mapping[str, Any] | None = None,
        payload: Mapping[str, Any] | None = None,
        fallback: Mapping[str, Any] | None = None,
        window: Mapping[str, Any] | None = None,
        timezone: str | None = None,
        expires_at: datetime | str | None = None,
        hold_seconds: int | None = None,
        remind_before_seconds: Iterable[int] | None = None,
        expiry_destination: str | None = None,
        items: Iterable[Mapping[str, Any]] | None = None,
        notify_on: Iterable[Literal["confirmed", "cancelled", "released", "changed"] | str] | None = None,
    ) -> Reservation:
        """Create a hold and its reminders. The same request again is safe."""
        return Reservation(
            **self._call(
                "create_reservation",
                destination=destination,
                subject=subject,
                recipient=recipient,
                message=message,
                payload=payload,
                fallback=fallback,
                window=window,
                timezone=timezone,
                id=id,
                expires_at=expires_at,
                hold_seconds=hold_seconds,
                remind_before_seconds=remind_before_seconds,
                expiry_destination=expiry_destination,
                items=items,
                notify_on=notify_on,
            )
        )

    def delete_calendar(self, name: str) -> None:
        """Delete a calendar. What still names it goes on using its last form."""
        self._call("delete_calendar", name)

    def delete_destination(self, name: str) -> None:
        """Delete a destination that no unresolved reminder uses."""
        self._call("delete_destination", name)

    def delete_pool(self, name: str, *, forget_bookings: bool | None = None) -> None:
        """Delete a pool of which nothing is held, and nothing is confirmed unless `forget_bookings` is set."""
        self._call("delete_pool", name, forget_bookings=forget_bookings)

    def delete_rule(self, id: str) -> None:
        """Delete a rule. Its revisions and occurrences stay readable."""
        self._call("delete_rule", id)

    def extend_reservation(
        self, id: str, *, expected_version: int | None = None, expires_at: datetime | str
    ) -> Reservation:
        """Move a hold's end later. Its open reminders are suppressed, and new ones made."""
        return Reservation(
            **self._call("extend_reservation", id, expected_version=expected_version, expires_at=expires_at)
        )

    def finish_restore(self, *, dry_run: bool | None = None) -> list[Settled]:
        """Settle a page of what the old stack may have sent. The last page ends the restore, and work goes out
        again.

        The client follows `next_cursor` to the last page.
        """
        return [Settled(**item) for item in self._items("finish_restore", dry_run=dry_run)]

    def get_calendar(self, name: str, *, since: date | str | None = None, until: date | str | None = None) -> Calendar:
        """Get a calendar, with its closed days from `since` to `until`, both included, or else in the coming year."""
        return Calendar(**self._call("get_calendar", name, since=since, until=until))

    def get_destination(self, name: str) -> Destination:
        """Get a destination, without its secret."""
        return Destination(**self._call("get_destination", name))

    def get_pool(self, name: str) -> Pool:
        """Get a pool's counts."""
        return Pool(**self._call("get_pool", name))

    def get_reservation(self, id: str) -> Reservation:
        """Get a reservation."""
        return Reservation(**self._call("get_reservation", id))

    def get_rule(self, id: str) -> Rule:
        """Get a rule."""
        return Rule(**self._call("get_rule", id))

    def status(
        self, *, prefix: str | None = None, destination: str | None = None, worst_first: bool | None = None
    ) -> Status:
        """The age of the oldest due work, and how each destination stands: all, one, or those that start with
        `prefix`.
        """
        return Status(**self._call("get_status", prefix=prefix, destination=destination, worst_first=worst_first))

    def get_timer(self, name: str) -> Timer:
        """Get a timer, with the state of each step."""
        return Timer(**self._call("get_timer", name))

    def list_audit(self) -> Iterator[AuditEntry]:
        """Operator actions and purge summaries, newest first.

        The client follows `next_cursor` to the last page.
        """
        return (AuditEntry(**item) for item in self._items("list_audit"))

    def list_calendars(self) -> Iterator[Calendar]:
        """List calendars by name.

        The client follows `next_cursor` to the last page.
        """
        return (Calendar(**item) for item in self._items("list_calendars"))

    def list_destinations(self) -> Iterator[Destination]:
        """List destinations by name.

        The client follows `next_cursor` to the last page.
        """
        return (Destination(**item) for item in self._items("list_destinations"))

    def list_pools(self, *, prefix: str | None = None) -> Iterator[Pool]:
        """List pools in the order of their names, or only those whose names start with `prefix`.

        The client follows `next_cursor` to the last page.
        """
        return (Pool(**item) for item in self._items("list_pools", prefix=prefix))

    def list_reminders(
        self,
        *,
        key: str | None = None,
        subject: str | None = None,
        state: Literal[
            "open", "pending", "queued", "sending", "delivered", "failed", "unknown", "cancelled", "suppressed"
        ]
        | str
        | None = None,
        destination: str | None = None,
        due: bool | None = None,
        maybe_sent: bool | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        order: Literal["asc", "desc"] | str | None = None,
        ended_since: datetime | str | None = None,
        ended_until: datetime | str | None = None,
    ) -> Iterator[Reminder]:
        """List reminders, or with since, until or order a destination's history. An empty page may have a next one.

        The client follows `next_cursor` to the last page.
        """
        return (
            Reminder(**item)
            for item in self._items(
                "list_reminders",
                key=key,
                subject=subject,
                state=state,
                destination=destination,
                due=due,
                maybe_sent=maybe_sent,
                since=since,
                until=until,
                order=order,
                ended_since=ended_since,
                ended_until=ended_until,
            )
        )

    def list_reservations(
        self,
        *,
        subject: str | None = None,
        state: Literal["held", "confirmed", "cancelled", "expired", "released"] | str | None = None,
        pool: str | None = None,
    ) -> Iterator[Reservation]:
        """List reservations. A page may be short, or empty, and still have a next one.

        The client follows `next_cursor` to the last page.
        """
        return (
            Reservation(**item) for item in self._items("list_reservations", subject=subject, state=state, pool=pool)
        )

    def list_revisions(self, id: str) -> Iterator[Revision]:
        """List a rule's revisions, oldest first. They hold no content.

        The client follows `next_cursor` to the last page.
        """
        return (Revision(**item) for item in self._items("list_revisions", id))

    def list_rules(self, *, subject: str | None = None, include_deleted: bool | None = None) -> Iterator[Rule]:
        """List rules. Those of a subject can include the deleted ones.

        The client follows `next_cursor` to the last page.
        """
        return (Rule(**item) for item in self._items("list_rules", subject=subject, include_deleted=include_deleted))

    def list_timer_revisions(
        self, name: str, *, order: Literal["asc", "desc"] | str | None = None
    ) -> Iterator[TimerRevision]:
        """List a timer's changes and cancels, by default oldest first. They hold no content.

        The client follows `next_cursor` to the last page.
        """
        return (TimerRevision(**item) for item in self._items("list_timer_revisions", name, order=order))

    def list_timer_sent(self, name: str) -> Iterator[Reminder]:
        """List what a timer has tried to send under any revision, newest first. An empty page may have a next one.

        The client follows `next_cursor` to the last page.
        """
        return (Reminder(**item) for item in self._items("list_timer_sent", name))

    def list_timers(
        self, *, subject: str | None = None, state: Literal["set", "paused", "done", "cancelled"] | str | None = None
    ) -> Iterator[Timer]:
        """List timers. A page may be short, or empty, and still have a next one.

        The client follows `next_cursor` to the last page.
        """
        return (Timer(**item) for item in self._items("list_timers", subject=subject, state=state))

    def move_timer(
        self,
        name: str,
        *,
        dry_run: bool | None = None,
        sequence: int | None = None,
        at: datetime | str | None = None,
        delay_seconds: float | None = None,
        by_seconds: float | None = None,
        delay_days: int | None = None,
        by_days: int | None = None,
    ) -> SavedTimer:
        """Change only a timer's time. This is snooze. Seconds and days count on the timer's calendar."""
        return SavedTimer(
            **self._call(
                "move_timer",
                name,
                dry_run=dry_run,
                sequence=sequence,
                at=at,
                delay_seconds=delay_seconds,
                by_seconds=by_seconds,
                delay_days=delay_days,
                by_days=by_days,
            )
        )

    def pause_rule(self, id: str, *, dry_run: bool | None = None) -> Rule:
        """Pause a rule. A reminder of its that comes to start meanwhile is suppressed."""
        return Rule(**self._call("pause_rule", id, dry_run=dry_run))

    def pause_timer(
        self, name: str, *, dry_run: bool | None = None, sequence: int | None = None, at: datetime | str | None = None
    ) -> SavedTimer:
        """Stop a timer's clock. No step starts until it is resumed."""
        return SavedTimer(**self._call("pause_timer", name, dry_run=dry_run, sequence=sequence, at=at))

    def preview_schedule(
        self, schedule: Mapping[str, Any], *, after: datetime | str | None = None, count: int | None = None
    ) -> Occurrences:
        """A schedule in words, and its next occurrences."""
        return Occurrences(**self._call("preview_schedule", schedule=schedule, after=after, count=count))

    def put_calendar(
        self,
        name: str,
        *,
        timezone: str,
        hours: Iterable[Mapping[str, Any]] | None = None,
        holidays: str | None = None,
        closed: Iterable[date | str] | None = None,
        open: Iterable[date | str] | None = None,
        special_hours: Iterable[Mapping[str, Any]] | None = None,
        holiday_categories: Iterable[str] | None = None,
    ) -> Calendar:
        """Create or replace a calendar."""
        return Calendar(
            **self._call(
                "put_calendar",
                name,
                timezone=timezone,
                hours=hours,
                holidays=holidays,
                closed=closed,
                open=open,
                special_hours=special_hours,
                holiday_categories=holiday_categories,
            )
        )

    def put_destination(
        self,
        name: str,
        *,
        channel: Literal["webhook", "email", "sms", "eventbridge", "sqs"] | str = "webhook",
        url: str | None = None,
        headers: Mapping[str, Any] | None = None,
        queue_url: str | None = None,
        sender: str | None = None,
        reply_to: str | None = None,
        rate_per_second: int | None = None,
        on_unknown: Literal["retry", "hold"] | str | None = None,
        reports: Mapping[str, Any] | None = None,
        window: Mapping[str, Any] | None = None,
        pages: bool | None = None,
        shadow: bool | None = None,
        shadow_except: Iterable[str] | None = None,
        secret: str | None = None,
    ) -> SavedDestination:
        """Create or replace a destination."""
        return SavedDestination(
            **self._call(
                "put_destination",
                name,
                channel=channel,
                url=url,
                headers=headers,
                queue_url=queue_url,
                sender=sender,
                reply_to=reply_to,
                rate_per_second=rate_per_second,
                on_unknown=on_unknown,
                reports=reports,
                window=window,
                pages=pages,
                shadow=shadow,
                shadow_except=shadow_except,
                secret=secret,
            )
        )

    def put_pool(self, name: str, *, allow_overbooked: bool | None = None, capacity: int) -> Pool:
        """Create a pool, or set its capacity. A repeat of the last put undoes no adjustment."""
        return Pool(**self._call("put_pool", name, allow_overbooked=allow_overbooked, capacity=capacity))

    def put_rule(
        self,
        id: str,
        *,
        destination: str,
        subject: str | None = None,
        recipient: str | None = None,
        message: Mapping[str, Any] | None = None,
        payload: Mapping[str, Any] | None = None,
        fallback: Mapping[str, Any] | None = None,
        window: Mapping[str, Any] | None = None,
        event_type: str | None = None,
        schedule: Mapping[str, Any],
        catch_up: Literal["latest", "all", "skip"] | str | None = None,
        max_lateness_seconds: int | None = None,
    ) -> Rule:
        """Create a rule, or give it a new revision. Reminders that it has made are left alone."""
        return Rule(
            **self._call(
                "put_rule",
                id,
                destination=destination,
                subject=subject,
                recipient=recipient,
                message=message,
                payload=payload,
                fallback=fallback,
                window=window,
                event_type=event_type,
                schedule=schedule,
                catch_up=catch_up,
                max_lateness_seconds=max_lateness_seconds,
            )
        )

    def put_timer(
        self,
        name: str,
        *,
        dry_run: bool | None = None,
        sequence: int | None = None,
        destination: str,
        subject: str | None = None,
        recipient: str | None = None,
        message: Mapping[str, Any] | None = None,
        payload: Mapping[str, Any] | None = None,
        fallback: Mapping[str, Any] | None = None,
        window: Mapping[str, Any] | None = None,
        timezone: str | None = None,
        event_type: str | None = None,
        at: datetime | str | None = None,
        delay_seconds: float | None = None,
        delay_days: int | None = None,
        started_at: datetime | str | None = None,
        pauses: Iterable[Mapping[str, Any]] | None = None,
        restart: bool | None = None,
        steps: Iterable[Mapping[str, Any]] | None = None,
        max_lateness_seconds: int | None = None,
        calendar: str | None = None,
    ) -> SavedTimer:
        """Say what a timer should be. A change is a new revision, and sets a cancelled or finished timer again."""
        return SavedTimer(
            **self._call(
                "put_timer",
                name,
                dry_run=dry_run,
                sequence=sequence,
                destination=destination,
                subject=subject,
                recipient=recipient,
                message=message,
                payload=payload,
                fallback=fallback,
                window=window,
                timezone=timezone,
                event_type=event_type,
                at=at,
                delay_seconds=delay_seconds,
                delay_days=delay_days,
                started_at=started_at,
                pauses=pauses,
                restart=restart,
                steps=steps,
                max_lateness_seconds=max_lateness_seconds,
                calendar=calendar,
            )
        )

    def release_reservation(
        self, id: str, *, dry_run: bool | None = None, expected_version: int | None = None
    ) -> Reservation:
        """Undo a confirmed reservation, and give its items back. The same request again is safe."""
        return Reservation(**self._call("release_reservation", id, dry_run=dry_run, expected_version=expected_version))

    def remove_opt_out(self, recipient: str, *, destination: str | None = None) -> OptOut:
        """Undo the opt-out that has these very fields. The reply says whether another still applies."""
        return OptOut(**self._call("remove_opt_out", recipient=recipient, destination=destination))

    def resolve_reminder(
        self,
        key: str | None = None,
        *,
        id: str | None = None,
        expected_attempt_count: int | None = None,
        state: Literal["delivered", "failed"] | str,
        note: str,
    ) -> Reminder:
        """Settle an unknown reminder as delivered or failed."""
        return Reminder(
            **self._call(
                "resolve_reminder",
                key=key,
                id=id,
                expected_attempt_count=expected_attempt_count,
                state=state,
                note=note,
            )
        )

    def resume_rule(self, id: str, *, dry_run: bool | None = None) -> Rule:
        """Resume a rule. Nothing is made up."""
        return Rule(**self._call("resume_rule", id, dry_run=dry_run))

    def resume_timer(
        self, name: str, *, dry_run: bool | None = None, sequence: int | None = None, at: datetime | str | None = None
    ) -> SavedTimer:
        """Let a paused timer go on, with the time that it had left."""
        return SavedTimer(**self._call("resume_timer", name, dry_run=dry_run, sequence=sequence, at=at))

    def retry_reminder(
        self,
        key: str | None = None,
        *,
        id: str | None = None,
        expected_attempt_count: int | None = None,
        allow_duplicate: bool | None = None,
    ) -> Reminder:
        """Send a failed or unknown reminder again, under the same id."""
        return Reminder(
            **self._call(
                "retry_reminder",
                key=key,
                id=id,
                expected_attempt_count=expected_attempt_count,
                allow_duplicate=allow_duplicate,
            )
        )

    def skip_occurrence(self, id: str, *, at: datetime | str) -> Rule:
        """Drop one coming occurrence."""
        return Rule(**self._call("skip_occurrence", id, at=at))

    def sweep(self) -> list[str]:
        """Mark again a page of the rows that the purge should have reached by now, and list them.

        The client follows `next_cursor` to the last page.
        """
        return list(self._items("sweep"))
