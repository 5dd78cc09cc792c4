"""The stack's settings. Each field is read from the environment variable DUEWORK_<FIELD>.

The template checks each setting's bounds, but it cannot compare two settings. Whatever deploys must also run, so where
two conflict, one of them is adjusted here.
"""

from collections.abc import Mapping
from dataclasses import Field, dataclass, fields
from datetime import timedelta
from math import ceil
from typing import Any, Self

from duework_core.domain.outcomes import RetryPolicy
from duework_core.domain.retention import Retention

TICK_SECONDS = 60
BATCH_SIZE = 10
# The most that two functions' clocks may differ by.
SKEW_SECONDS = 10
# The time that a worker needs in addition to the attempt itself, for its wait and its writes.
AROUND_AN_ATTEMPT_SECONDS = 15


@dataclass
class Settings:
    stack: str
    table: str
    idempotency_table: str
    queue_url: str
    slow_queue_url: str
    expiry_queue_url: str
    pass_queue_url: str
    archive_bucket: str
    event_bus: str
    endpoint_url: str = ""  # an emulator's; empty on AWS

    look_ahead_seconds: int = 150
    allowed_lateness_seconds: int = 120
    page_size: int = 100
    claims_per_pass: int = 1000
    deep_queue_messages: int = 1000
    workers: int = 3
    slow_workers: int = 2
    pass_workers: int = 2
    attempt_deadline_seconds: int = 15
    function_timeout_seconds: int = 60
    lease_seconds: int = 120
    backoff_base_seconds: int = 5
    backoff_cap_seconds: int = 900
    retry_max_attempts: int = 1500
    retry_max_seconds: int = 86400
    content_days: int = 7
    transport_days: int = 7
    outcome_days: int = 400
    private_ranges: str = ""
    email_enabled: bool = False
    sms_enabled: bool = False
    email_configuration_set: str = ""
    sms_configuration_set: str = ""
    queue_arns: str = ""

    def __post_init__(self) -> None:
        # A worker must be dead before its lease ends, or it could send after a reclaim.
        self.lease_seconds = max(self.lease_seconds, self.function_timeout_seconds + SKEW_SECONDS)
        longest_attempt = self.function_timeout_seconds - AROUND_AN_ATTEMPT_SECONDS
        self.attempt_deadline_seconds = min(self.attempt_deadline_seconds, longest_attempt)
        self.backoff_cap_seconds = max(self.backoff_cap_seconds, self.backoff_base_seconds)
        self.deep_queue_messages = max(1, self.deep_queue_messages)
        self.outcome_days = max(self.outcome_days, self.content_days, self.transport_days)

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        given = ((field, environ.get(f"DUEWORK_{field.name.upper()}")) for field in fields(cls))
        return cls(**{field.name: _parsed(field, text) for field, text in given if text is not None})

    @property
    def work_queue_urls(self) -> tuple[str, ...]:
        return self.queue_url, self.slow_queue_url, self.expiry_queue_url

    @property
    def retry_policy(self) -> RetryPolicy:
        return RetryPolicy(
            self.backoff_base_seconds,
            self.backoff_cap_seconds,
            self.retry_max_attempts,
            self.retry_max_seconds,
        )

    @property
    def retention(self) -> Retention:
        return Retention(*(timedelta(days=n) for n in (self.content_days, self.transport_days, self.outcome_days)))


def _parsed(field: Field[Any], text: str) -> Any:
    if field.type is bool:
        return text == "true"
    if field.type is str:
        return text
    # CloudFormation's Number may be a fraction, or so large that a time would overflow.
    century = 36_500 if field.name.endswith("_days") else 36_500 * 86400
    return ceil(min(float(text), century))
