"""A worker. It starts on the messages that Lambda gave it, and takes more from their queue while it is only waiting.

Lambda would hand a busy worker nothing, so without that, three receivers that hang would stop every other.
"""

from functools import partial
from typing import Any

from duework_core.domain import receipts, times
from duework_core.domain.times import after
from duework_core.runtime import batches, queues
from duework_core.runtime.queues import Message, Receipt, Work
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import AROUND_AN_ATTEMPT_SECONDS
from duework_core.runtime.threads import Group
from duework_core.sending import claims, health
from duework_core.sending.batch import Batch
from duework_core.sending.once import SendOnce
from duework_core.sending.watch import Watch
from duework_core.store import reminders
from duework_core.store.learned import Learned

# Between looks at the queue: while it has messages, and once it has none.
EAGER_SECONDS, IDLE_SECONDS = 0.03, 0.2


def handle(runtime: Runtime, event: dict[str, Any], context: Any) -> dict[str, Any]:
    with runtime.invocation():
        queue = event["Records"][0]["eventSourceARN"].rpartition(":")[2]
        worker = Worker(runtime, context, on_slow_queue=runtime.settings.slow_queue_url.endswith(f"/{queue}"))
        worker.run([Message(record["messageId"], record["body"]) for record in event["Records"]])
        return batches.response(event, "SQS", lambda record: record.message_id in worker.failed)


class Worker:
    def __init__(self, runtime: Runtime, context: Any, *, on_slow_queue: bool) -> None:
        settings = runtime.settings
        self.runtime = runtime
        self.on_slow_queue = on_slow_queue
        self.url = settings.slow_queue_url if on_slow_queue else settings.queue_url
        self.once = SendOnce(runtime, context)
        self.watch = Watch(runtime)
        self.batches = Group(runtime.threads)
        self.failed: set[str] = set()  # the ids of messages
        self.found_slow: set[str] = set()
        # An attempt is never cut short, so the last must begin in time to run to its deadline.
        spare_seconds = settings.function_timeout_seconds - settings.attempt_deadline_seconds
        self.takes_until = after(runtime.now(), spare_seconds - AROUND_AN_ATTEMPT_SECONDS)

    def run(self, given: list[Message]) -> None:
        self._begin(given)
        pause_seconds = IDLE_SECONDS
        while not self.batches.wait(pause_seconds):
            self._note_the_slow()
            pause_seconds = self._take_more()

    def _take_more(self) -> float:
        """Returns how long to pause before the next look."""
        runtime = self.runtime
        if runtime.now() >= self.takes_until:
            return IDLE_SECONDS
        if not self.watch.has_room():
            return EAGER_SECONDS
        messages = runtime.tried("taking more", partial(runtime.queues.receive, self.url))
        if not messages:
            return IDLE_SECONDS
        self._begin(messages)
        return 0

    def _note_the_slow(self) -> None:
        if self.on_slow_queue:
            return
        for name in sorted(self.watch.unanswered() - self.found_slow):
            self.found_slow.add(name)
            mark = partial(
                health.mark_slow, Learned.of(name), now=self.runtime.now(), answers=False, last_answer="none yet"
            )
            self.batches.start(partial(self.runtime.tried, "noting a slow destination", mark, destination=name))

    def _begin(self, messages: list[Message]) -> None:
        work: dict[Message, Work] = {}
        for message in messages:
            read = self.runtime.tried(
                "reading a message", partial(queues.parse, Work, message.body), message_id=message.id
            )
            if read and read.kind == Receipt.KIND:
                self.batches.start(partial(self._take_receipt, message))
            elif read:
                work[message] = read
            else:
                self.failed.add(message.id)
        if work:
            self.watch.take(each.id for each in work.values())
            self.batches.start(partial(self._run_batch, work))

    def _run_batch(self, work: dict[Message, Work]) -> None:
        runtime, ids = self.runtime, [each.id for each in work.values()]
        hops = max(each.hops for each in work.values())
        batch = Batch(runtime, self.watch, self.once, hops, on_slow_queue=self.on_slow_queue)
        try:
            batch.run([f"{each.kind}#{each.id}" for each in work.values()])
        except Exception as error:
            runtime.report("delivery failed", error, ids=ids)
            batch.failed.update(ids)
        self.watch.release(ids)
        self.failed.update(message.id for message, each in work.items() if each.id in batch.failed)
        self._delete(list(work))

    def _take_receipt(self, message: Message) -> None:
        runtime = self.runtime
        try:
            told = queues.parse(Receipt, message.body)
            status = receipts.status_of(told.event, told.bounce)
            noted = status and reminders.note_receipt(runtime, told.id, status, times.read(told.at), now=runtime.now())
            if noted:
                runtime.log.info("receipt", extra=noted.values("id", "key") | {"status": status})
                claims.hand_off(runtime, [noted])
        except Exception as error:
            runtime.report("taking a receipt failed", error, message_id=message.id)
            self.failed.add(message.id)
        self._delete([message])

    def _delete(self, messages: list[Message]) -> None:
        """Lambda deletes those that it gave."""
        if taken := [message for message in messages if message.receipt and message.id not in self.failed]:
            with self.runtime.best_effort("deleting messages"):
                self.runtime.queues.delete(self.url, taken)
