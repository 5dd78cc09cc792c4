"""The events of the ticket whose life the ticket guide tells."""

OPENED = {"status": "open", "at": "2026-10-22T09:00:00+02:00"}
ASKED = {"status": "waiting", "at": "2026-10-22T10:00:00+02:00"}
HEARD = {"status": "open", "at": "2026-10-23T09:00:00+02:00"}
SOLVED = {"status": "solved", "at": "2026-10-23T12:00:00+02:00"}
REOPENED = {"status": "open", "at": "2026-10-23T16:00:00+02:00"}


def ticket(version, priority, *history):
    return {"id": 7001, "version": version, "priority": priority, "answered": version > 1, "history": history}


EVENTS = [
    ticket(1, "normal", OPENED),
    ticket(2, "normal", OPENED, ASKED),
    ticket(3, "urgent", OPENED, ASKED, HEARD),
    ticket(4, "urgent", OPENED, ASKED, HEARD, SOLVED),
    ticket(5, "urgent", OPENED, ASKED, HEARD, SOLVED, REOPENED),
]
