"""What becomes of an email after SES has taken it."""

ACCEPTED, BOUNCED, COMPLAINED = "accepted_by_server", "bounced", "complained"
# Events come in any order, so a reminder shows the gravest. A server can accept an email, and bounce it later.
GRAVEST_FIRST = (COMPLAINED, BOUNCED, ACCEPTED)

_BY_EVENT = {"Delivery": ACCEPTED, "Bounce": BOUNCED, "Reject": BOUNCED, "Complaint": COMPLAINED}


def status_of(event: str, bounce: str) -> str | None:
    """`bounce` is its type, subtype and action. An out-of-office reply is a general soft bounce that did not fail."""
    is_auto_reply = bounce.startswith("Transient/General/") and not bounce.endswith("/failed")
    return None if is_auto_reply else _BY_EVENT.get(event)
