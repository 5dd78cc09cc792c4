"""Comparing recipients, which a webhook takes in any form and people write in many."""

from contextlib import suppress
from email.utils import parseaddr

from duework_core.channels.channel import without_invisibles
from duework_core.channels.email import Email
from duework_core.channels.sms import Sms


def normal_form(recipient: str) -> str:
    """Return a phone number in E.164, an email address alone and in lower case, and anything else as it is."""
    with suppress(ValueError):
        if "@" in recipient:
            return parseaddr(Email().stored_address(recipient))[1].lower()
        return Sms().stored_address(recipient)
    return without_invisibles(recipient).strip()
