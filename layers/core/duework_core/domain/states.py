"""The states of a reminder, and who moves it on. docs/internals/architecture.md is checked against EDGES."""

PENDING = "pending"  # waits in the table; a pass or a hand-off claims it
QUEUED = "queued"  # leased, with a message on the queue; a worker starts it
SENDING = "sending"  # a worker holds the token and finishes it
DELIVERED = "delivered"  # the provider accepted it
FAILED = "failed"  # it was wanted, and did not arrive; an operator may retry it
UNKNOWN = "unknown"  # may have been sent; an operator retries, resolves or cancels it
CANCELLED = "cancelled"
SUPPRESSED = "suppressed"  # its caller, a calendar or its recipient did not want it

# The reasons for which a reminder is suppressed at the moment that it would go.
OPTED_OUT = "opted_out"
SHADOW = "shadow"

LEASED = (QUEUED, SENDING)
OPEN = (PENDING, *LEASED)
UNRESOLVED = (*OPEN, UNKNOWN)
RESOLVED = (DELIVERED, FAILED, CANCELLED, SUPPRESSED)
UNREADABLE = "unreadable"  # of any record: never stored, and no transition accepts it

EDGES = {
    "claim": (OPEN, (QUEUED,)),
    "release_lease": ((QUEUED,), (PENDING,)),
    "wait_for_window": ((PENDING, QUEUED), (PENDING,)),
    "wait_for_recovery": ((PENDING, QUEUED), (PENDING,)),
    "put_off": ((PENDING, QUEUED), (PENDING,)),
    "suppress": ((PENDING, QUEUED), (SUPPRESSED,)),
    "give_up": ((PENDING, QUEUED), (FAILED,)),
    "start": ((QUEUED,), (SENDING,)),
    "finish": ((SENDING,), (DELIVERED, PENDING, FAILED, UNKNOWN, CANCELLED, SUPPRESSED)),
    "cancel": ((PENDING, QUEUED, UNKNOWN), (CANCELLED,)),
    "doubt": (OPEN, (PENDING, UNKNOWN, CANCELLED)),
    "retry": ((FAILED, UNKNOWN), (PENDING,)),
    "resolve": ((UNKNOWN,), (DELIVERED, FAILED)),
}

# A reservation leaves HELD once. It may also end as CANCELLED. Only CONFIRMED can then become RELEASED.
HELD = "held"
CONFIRMED = "confirmed"
EXPIRED = "expired"
RELEASED = "released"
OF_A_RESERVATION = (HELD, CONFIRMED, CANCELLED, EXPIRED, RELEASED)
MAX_STOCK = 10**15  # which JavaScript still counts exactly

ACTIVE = "active"
PAUSED = "paused"
RUN_OUT = "ended"  # a rule whose schedule has no more occurrences; what it has made still goes
DELETED = "deleted"

SET = "set"
DONE = "done"
OF_A_TIMER = (SET, PAUSED, DONE, CANCELLED)

# Types of reminder.
DUE = "reminder.due"
EXPIRING = "reservation.expiring"
EXPIRED_NOTICE = "reservation.expired"
NOTICES = tuple(f"reservation.{news}" for news in (EXPIRED, CONFIRMED, CANCELLED, RELEASED, "changed"))
TIMER_DUE = "timer.due"
REPORTED = (FAILED, UNKNOWN, "bounced", DELIVERED, SUPPRESSED, "complained")
REPORTS = tuple(f"reminder.{ending}" for ending in REPORTED)


def allows(verb: str, source: str, target: str) -> bool:
    sources, targets = EDGES[verb]
    return source in sources and target in targets
