"""A worker. It starts on the messages that Lambda gave it, and takes more from their queue while it is only waiting.

Lambda would hand a busy worker nothing, so without that, three receivers that hang would stop every other.
"""

from functools import partial
from typing import Any

from duework_core.domain import times
from duework_core.domain.receipts import status_of_email, status_of_text
from duework_core.domain.times import after
from duework_core.runtime import batches, queues
from duework_core.runtime.queues import Message, Receipt, Work
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import AROUND_AN_ATTEMPT_SECONDS
from duework_core.runtime.threads import MAX_OPEN_SENDS, WaitGroup
from duework_core.sending import health, receipts
from duework_core.sending.batch import Batch
from duework_core.sending.in_flight import ConcurrencyLimit, InFlight
from duework_core.sending.once import SendOnce
from duework_core.store.hints import DestinationState

# Between looks at the queue: while it has messages, and once it has none.
EAGER_SECONDS = 0.03
IDLE_SECONDS = 0.2
# A short poll can miss messages, and a pause after each miss would let a backlog hold up the healthy work behind it.
# So a queue that had messages counts as empty only after this many empty polls in a row.
EMPTY_AFTER_POLLS = 5


def handle(runtime: Runtime, event: dict[str, Any], context: Any) -> dict[str, Any]:
    with runtime.invocation():
        queue = event["Records"][0]["eventSourceARN"].rpartition(":")[2]
        urls = {url.rpartition("/")[2]: url for url in runtime.settings.work_queue_urls}
        worker = Worker(runtime, context, urls.get(queue, runtime.settings.queue_url))
        worker.run([Message(record["messageId"], record["body"]) for record in event["Records"]])
        return batches.response(event, "SQS", lambda record: record.message_id in worker.failed)


def _status_of(receipt: Receipt) -> str | None:
    if receipt.event.startswith("TEXT_"):
        return status_of_text(receipt.event, is_final=receipt.final != "false")
    return status_of_email(receipt.event, receipt.bounce, receipt.complaint)


class Worker:
    def __init__(self, runtime: Runtime, context: Any, url: str) -> None:
        settings = runtime.settings
        self.runtime = runtime
        self.url = url
        self.once = SendOnce(runtime, context)
        self.in_flight = InFlight(runtime)
        # On the slow queue no answer is prompt, and passes limit those that don't answer at all.
        self.limit = ConcurrencyLimit(runtime, initial=MAX_OPEN_SENDS if url == settings.slow_queue_url else 1)
        self.batches = WaitGroup(runtime.threads)
        self.failed: set[str] = set()  # the ids of messages
        self.found_slow: set[str] = set()
        self.empty_polls = EMPTY_AFTER_POLLS  # in a row
        # An attempt is never cut short, so the last must begin in time to run to its deadline.
        spare_seconds = settings.function_timeout_seconds - settings.attempt_deadline_seconds
        self.takes_until = after(runtime.now(), spare_seconds - AROUND_AN_ATTEMPT_SECONDS)

    def run(self, given: list[Message]) -> None:
        self._begin(given)
        pause_seconds = IDLE_SECONDS
        while not self.batches.wait(pause_seconds):
            self._mark_slow_destinations()
            pause_seconds = self._take_more()

    def _take_more(self) -> float:
        """Poll the queue if there is room, and return how long to pause before the next poll."""
        runtime = self.runtime
        if runtime.now() >= self.takes_until:
            return IDLE_SECONDS
        if not self.in_flight.has_room():
            return EAGER_SECONDS
        messages = runtime.try_or_none("taking more", partial(runtime.queues.receive, self.url))
        if not messages:
            self.empty_polls += 1
            return 0 if self.empty_polls < EMPTY_AFTER_POLLS else IDLE_SECONDS
        self.empty_polls = 0
        self._begin(messages)
        return 0

    def _mark_slow_destinations(self) -> None:
        """Mark a destination as slow while its send is still open, so that the rest of its work goes elsewhere."""
        runtime = self.runtime
        if self.url == runtime.settings.slow_queue_url:
            return
        for name, silent_seconds in sorted(self.in_flight.slow_destinations().items()):
            if name not in self.found_slow:
                self.found_slow.add(name)
                mark = partial(
                    DestinationState.of(name).mark_slow,
                    until=after(runtime.now(), health.SLOW_FOR_SECONDS),
                    now=runtime.now(),
                    silent_seconds=silent_seconds,
                    last_answer="none yet",
                )
                self.batches.start(partial(runtime.try_or_none, "noting a slow destination", mark, destination=name))

    def _begin(self, messages: list[Message]) -> None:
        work: dict[Message, Work] = {}
        for message in messages:
            read = self.runtime.try_or_none(
                "reading a message", partial(queues.parse, Work, message.body), message_id=message.id
            )
            if read and read.kind == Receipt.KIND:
                self.batches.start(partial(self._take_receipt, message))
            elif read:
                work[message] = read
            else:
                self.failed.add(message.id)
        if work:
            self.in_flight.take(each.id for each in work.values())
            self.batches.start(partial(self._run_batch, work))

    def _run_batch(self, work: dict[Message, Work]) -> None:
        runtime = self.runtime
        ids = [each.id for each in work.values()]
        batch = Batch(runtime, self.url, self.in_flight, self.limit, self.once)
        try:
            batch.run([f"{each.kind}#{each.id}" for each in work.values()])
        except Exception as error:
            runtime.report("delivery failed", error, ids=ids)
            batch.failed.update(ids)
        self.in_flight.release(ids)
        self.failed.update(message.id for message, each in work.items() if each.id in batch.failed)
        self._delete(list(work))

    def _take_receipt(self, message: Message) -> None:
        runtime = self.runtime
        try:
            receipt = queues.parse(Receipt, message.body)
            if status := _status_of(receipt):
                receipts.take(runtime, receipt.id, status, times.read(receipt.at))
        except Exception as error:
            runtime.report("taking a receipt failed", error, message_id=message.id)
            self.failed.add(message.id)
        self._delete([message])

    def _delete(self, messages: list[Message]) -> None:
        """Delete the messages that this worker polled itself. Lambda deletes those that it gave."""
        if taken := [message for message in messages if message.receipt and message.id not in self.failed]:
            with self.runtime.best_effort("deleting messages"):
                self.runtime.queues.delete(self.url, taken)
