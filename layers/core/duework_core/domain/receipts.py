"""Receipts: what a provider reports about a message after it has accepted it."""

ACCEPTED = "accepted_by_server"
BOUNCED = "bounced"
COMPLAINED = "complained"
TAKEN = "taken"  # is never shown. It only proves that the provider has the message, which settles an unknown outcome.
# Events arrive in any order, so a reminder shows the most severe. A server can accept an email and bounce it later.
MOST_SEVERE_FIRST = (COMPLAINED, BOUNCED, ACCEPTED)

_BY_EVENT = {"Delivery": ACCEPTED, "Bounce": BOUNCED, "Reject": BOUNCED, "Complaint": COMPLAINED}
_TEXT_ARRIVED = ("TEXT_SUCCESSFUL", "TEXT_DELIVERED")
_TEXT_LOST = ("INVALID", "UNREACHABLE", "BLOCKED", "SPAM", "TTL_EXPIRED")  # with such kin as CARRIER_BLOCKED


def status_of_text(event: str, *, is_final: bool) -> str:
    """Return the receipt status for an event of End User Messaging. A carrier may yet deliver one that is not final."""
    if event in _TEXT_ARRIVED:
        return ACCEPTED
    return BOUNCED if is_final and any(word in event for word in _TEXT_LOST) else TAKEN


def status_of_email(event: str, bounce: str, complaint: str) -> str | None:
    """Return the receipt status for an SES event, or None if the event is to be ignored.

    `bounce` is "type/subtype/action". SES reports an out-of-office reply as a general transient bounce whose action is
    not "failed", and that must not count as a bounce.

    `complaint` is a complaint's subtype. SES also reports a complaint when it did not send an email because of an
    earlier one. That must count as a bounce, so that the email falls back.
    """
    if complaint == "OnAccountSuppressionList":
        return BOUNCED
    is_auto_reply = bounce.startswith("Transient/General/") and not bounce.endswith("/failed")
    return None if is_auto_reply else _BY_EVENT.get(event)
