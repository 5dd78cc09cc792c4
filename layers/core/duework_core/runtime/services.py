"""The Runtime, which holds everything that reaches outside the process. The embedded stack builds one around moto."""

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
from duework_core.runtime.rehearsal import Rehearsal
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
        self.queues = Queues(self.aws)
        self.secrets = Secrets(settings.stack, self.aws)
        self.rehearsal: Rehearsal | None = None  # only on the copy that a dry run has
        self.announced: set[str] = set()  # the keys of the wake notes that this process has already written

    def now(self) -> datetime:
        return self.clock.now()

    def token(self) -> str:
        """Return 12 random hexadecimal digits."""
        return f"{self.random.getrandbits(48):012x}"

    def report(self, message: str, error: Exception, **ids: object) -> None:
        """Log an error without its message, which may quote content, and count it in the Errors metric."""
        self.meter.count("Errors")
        self.log.error(message, extra={**describe(error), **ids})

    @contextmanager
    def best_effort(self, step: str, **ids: object) -> Iterator[None]:
        """Report and suppress any error. Use it only for a step that a later pass or an expiring lease makes up for."""
        try:
            yield
        except Exception as error:
            self.report(f"{step} failed", error, **ids)

    def try_or_none(self, step: str, work: Callable[[], T], **ids: object) -> T | None:
        """Run `work` as `best_effort` does. Return its result, or None if it failed."""
        with self.best_effort(step, **ids):
            return work()
        return None

    @contextmanager
    def invocation(self) -> Iterator[None]:
        """Wrap one Lambda invocation: report any error, and flush the metrics at the end.

        Lambda logs the message of an exception that escapes. That may quote content, so the exception is replaced.
        """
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
