"""The operating contract. Each field is the environment variable DUEWORK_<FIELD>."""

from collections.abc import Mapping
from datetime import timedelta
from ipaddress import ip_network
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from duework_core.domain.outcomes import RetryPolicy
from duework_core.domain.retention import Retention

TICK_SECONDS = 60
BATCH_SIZE = 10
# The most that two functions' clocks may differ by.
SKEW_SECONDS = 10


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    stack: str
    table: str
    idempotency_table: str
    queue_url: str
    slow_queue_url: str
    pass_queue_url: str
    archive_bucket: str
    event_bus: str
    endpoint_url: str = ""  # an emulator's; empty on AWS

    look_ahead_seconds: int = Field(default=150, le=900)
    allowed_lateness_seconds: int = Field(default=120, ge=TICK_SECONDS)
    page_size: int = Field(default=100, ge=1, le=100)
    claims_per_pass: int = Field(default=1000, ge=1)
    deep_queue_messages: int = Field(default=1000, ge=1)
    workers: int = Field(default=3, ge=2)
    slow_workers: int = Field(default=2, ge=2)
    pass_workers: int = Field(default=2, ge=2)
    attempt_deadline_seconds: int = Field(default=15, ge=1)
    function_timeout_seconds: int = 60
    lease_seconds: int = 120
    backoff_base_seconds: int = Field(default=5, ge=1)
    backoff_cap_seconds: int = 900
    retry_max_attempts: int = Field(default=100, ge=1)
    retry_max_seconds: int = Field(default=86400, ge=1)
    content_days: int = Field(default=7, ge=1)
    transport_days: int = Field(default=7, ge=1)
    outcome_days: int = 400
    private_ranges: str = ""
    email_enabled: bool = False
    sms_enabled: bool = False

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        names = {name: f"DUEWORK_{name.upper()}" for name in cls.model_fields}
        return cls.model_validate({name: environ[key] for name, key in names.items() if key in environ})

    @field_validator("private_ranges")
    @classmethod
    def _ranges_parse(cls, ranges: str) -> str:
        return ",".join(str(ip_network(part.strip())) for part in ranges.split(",") if part.strip())

    @model_validator(mode="after")
    def _agree(self) -> Self:
        rules = {
            "look_ahead_seconds must exceed two ticks, the longest gap between passes": (
                self.look_ahead_seconds > 2 * TICK_SECONDS
            ),
            "function_timeout_seconds must exceed attempt_deadline_seconds by 15 or more": (
                self.function_timeout_seconds >= self.attempt_deadline_seconds + 15
            ),
            f"lease_seconds must exceed function_timeout_seconds by {SKEW_SECONDS} or more": (
                self.lease_seconds >= self.function_timeout_seconds + SKEW_SECONDS
            ),
            "backoff_cap_seconds must be at least backoff_base_seconds": (
                self.backoff_cap_seconds >= self.backoff_base_seconds
            ),
            "outcome_days must be at least content_days and transport_days": (
                self.outcome_days >= max(self.content_days, self.transport_days)
            ),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError("; ".join(broken))
        return self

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
