"""Everything outside the process, in one object. The embedded stack builds the same thing around moto."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from random import Random
from typing import TypeVar

from aws_lambda_powertools import Logger
from botocore.session import Session

from duework_core.runtime.aws import Aws, load_certificates_once
from duework_core.runtime.clock import Clock
from duework_core.runtime.queues import Queues
from duework_core.runtime.secrets import Secrets
from duework_core.runtime.settings import Settings
from duework_core.runtime.telemetry import Meter, describe
from duework_core.runtime.threads import Threads

T = TypeVar("T")


class Runtime:
    def __init__(
        self,
        settings: Settings,
        session: Session,
        *,
        clock: Clock,
        threads: Threads,
        random: Random,
        log: Logger,
        write_metrics: Callable[[str], object],
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.threads = threads
        self.random = random
        self.log = log
        self.meter = Meter(settings.stack, write_metrics)
        self.aws = Aws(session, settings)
        self.queues = Queues(settings, self.aws)
        self.secrets = Secrets(settings.stack, self.aws)
        self.announced: set[str] = set()  # what this process has told passes to look at

    def now(self) -> datetime:
        return self.clock.now()

    def token(self) -> str:
        return f"{self.random.getrandbits(48):012x}"

    def report(self, message: str, error: Exception, **ids: object) -> None:
        self.meter.count("Errors")
        self.log.error(message, extra={**describe(error), **ids})

    @contextmanager
    def best_effort(self, step: str, **ids: object) -> Iterator[None]:
        """For a step that a later pass or a lease makes up for."""
        try:
            yield
        except Exception as error:
            self.report(f"{step} failed", error, **ids)

    def tried(self, step: str, work: Callable[[], T], **ids: object) -> T | None:
        """As `best_effort`, for a step that has a result. None if it failed."""
        with self.best_effort(step, **ids):
            return work()
        return None

    @contextmanager
    def invocation(self) -> Iterator[None]:
        """Lambda logs an escaping exception with its message, which may quote content."""
        try:
            yield
        except Exception as error:
            self.report("invocation failed", error)
            raise RuntimeError(f"{type(error).__name__}; see the log line before this one") from None
        finally:
            self.meter.flush()


def from_environment() -> Runtime:
    settings = Settings.from_environment(os.environ)
    log = Logger(service=settings.stack)
    load_certificates_once()
    return Runtime(settings, Session(), clock=Clock(), threads=Threads(), random=Random(), log=log, write_metrics=print)
