"""What a function needs from the world. The embedded stack builds the same thing around moto."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from random import Random

import boto3
from aws_lambda_powertools import Logger

from duework_core.aws import Aws
from duework_core.clock import Clock
from duework_core.queues import Queues
from duework_core.settings import Settings
from duework_core.start_up import uncollected
from duework_core.store.secrets import Secrets
from duework_core.store.table import Table
from duework_core.telemetry import Meter, describe


class Runtime:
    def __init__(
        self,
        settings: Settings,
        session: boto3.Session,
        *,
        clock: Clock,
        random: Random,
        log: Logger,
        write_metrics: Callable[[str], object],
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.random = random
        self.log = log
        self.meter = Meter(settings.stack, write_metrics)
        self.aws = Aws(session, settings)
        self.table = Table(settings, self.aws.client("dynamodb"), clock, random, self.meter)
        self.queues = Queues(settings, self.aws)
        self.secrets = Secrets(settings.stack, self.aws)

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


@cache
@uncollected()
def from_environment() -> Runtime:
    settings = Settings.from_environment(os.environ)
    log = Logger(service=settings.stack)
    return Runtime(settings, boto3.Session(), clock=Clock(), random=Random(), log=log, write_metrics=print)
