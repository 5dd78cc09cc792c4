"""The source of the current time, which is passed in so that it can be replaced."""

import time
from datetime import datetime

from duework_core.domain.times import from_millis, seconds_between


class Clock:
    """The real clock. The embedded stack substitutes one that moves only when told to."""

    def now(self) -> datetime:
        return from_millis(time.time_ns() // 1_000_000)

    def sleep_until(self, at: datetime) -> None:
        while (left := seconds_between(self.now(), at)) > 0:
            time.sleep(left)
