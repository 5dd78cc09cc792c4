import time
from datetime import datetime

from duework_core.domain.times import from_millis, seconds_between


class Clock:
    """Real time. The embedded stack has one that moves only when told."""

    def now(self) -> datetime:
        return from_millis(time.time_ns() // 1_000_000)

    def sleep_until(self, at: datetime) -> None:
        while (left := seconds_between(self.now(), at)) > 0:
            time.sleep(left)
