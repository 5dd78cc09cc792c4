"""Sends SMS through AWS End User Messaging, which refuses a text that it will not send, and tells how each ended."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from duework_core.channels import provider
from duework_core.channels.channel import HumanChannel, Outgoing, Send, without_invisibles
from duework_core.domain import states
from duework_core.domain.content import Content, Times
from duework_core.domain.outcomes import Outcome, Result
from duework_core.domain.times import seconds_between

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime
    from duework_core.runtime.settings import Settings

_OPTED_OUT = "DESTINATION_PHONE_NUMBER_OPTED_OUT"
# Any other refusal is retryable, since an operator can mend a spend limit, the sandbox or a missing identity.
CODES: dict[str, Outcome] = {
    _OPTED_OUT: "permanent",
    "CANNOT_PARSE": "permanent",
    "DESTINATION_COUNTRY_BLOCKED": "permanent",
    "DESTINATION_COUNTRY_BLOCKED_BY_PROTECT_CONFIGURATION": "permanent",
    "DESTINATION_PHONE_NUMBER_BLOCKED_BY_PROTECT_NUMBER_OVERRIDE": "permanent",
    "FIELD_VALIDATION_FAILED": "permanent",
    "INVALID_PARAMETER": "permanent",
    "MAXIMUM_SIZE_EXCEEDED": "permanent",
    "ValidationException": "permanent",
}
MIN_TTL_SECONDS = 5
MAX_TTL_SECONDS = 72 * 3600

# The request takes 1,600 characters, but the service sends no message that is longer than these limits.
MAX_GSM_CHARACTERS = 1530
MAX_UNICODE_CHARACTERS = 630
_GSM = frozenset(
    "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
)
_GSM_DOUBLE = frozenset("\f^{}\\[~]|€")  # each of these counts as two characters
# Releases before 2.0 stored any number in this form without checking it.
_UNCHECKED_NUMBER = re.compile(r"\+[1-9][0-9]{6,14}")
_SENDER_ID = re.compile(r"(?=.*[A-Za-z])[A-Za-z0-9]([A-Za-z0-9-]{0,9}[A-Za-z0-9])?")
_SENDER_NUMBER = re.compile(r"\+?[0-9]{5,14}")


def in_e164(text: str, country: str | None = None) -> str:
    """Return a phone number in E.164 form. A number with no country code is read as dialled from `country`."""
    import phonenumbers  # slow to import, and only an SMS needs it

    text = without_invisibles(text)
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(_with_lost_plus(text, country) if country else text, country)
        is_complete = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
        if is_complete and not number.extension and not phonenumbers.is_alpha_number(text.removeprefix("tel:")):
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    raise ValueError(
        "an sms destination needs one whole number with its country code and no extension, as in +1 202 555 0123. "
        "For numbers without the code, `duework import` has --country"
    )


def as_imported(text: str, country: str) -> str:
    """Return the recipient that an import sends for a number in a file.

    A plus and digits are left for the API to check. Correcting them here would change the request, so a file that an
    earlier release imported would conflict with its own reminders.
    """
    text = without_invisibles(text)
    return text if _UNCHECKED_NUMBER.fullmatch(text) else in_e164(text, country)


def _with_lost_plus(text: str, country: str) -> str:
    """Undo what a spreadsheet does when it takes a phone number for a figure: it drops a plus, and may add `.0`.

    Numbers in some countries vary so much in length that what is left would pass for a landline there.
    """
    import phonenumbers

    def is_mobile(candidate: str) -> bool:
        kinds = phonenumbers.PhoneNumberType
        with suppress(phonenumbers.NumberParseException):
            kind = phonenumbers.number_type(phonenumbers.parse(candidate, country))
            return kind in (kinds.MOBILE, kinds.FIXED_LINE_OR_MOBILE)
        return False

    digits = text.removesuffix(".0")
    if not digits.isdigit():
        return text
    is_long_enough = len(digits) > 10  # a national number of ten digits can happen to spell a foreign one
    return f"+{digits}" if is_long_enough and is_mobile(f"+{digits}") and not is_mobile(digits) else digits


class Sms(HumanChannel):
    name = "sms"
    optional_fields = ("sender",)

    def address(self, text: str) -> str:
        return in_e164(text)

    def stored_address(self, text: str) -> str:
        try:
            return in_e164(text)
        except ValueError:
            if unchecked := _UNCHECKED_NUMBER.fullmatch(without_invisibles(text)):
                return unchecked[0]
            raise

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:
        if (sender := options["sender"]) and not (_SENDER_ID.fullmatch(sender) or _SENDER_NUMBER.fullmatch(sender)):
            raise ValueError("sender: must be up to 11 letters, digits and hyphens, or a number as in +12025550123")
        super().check_destination(options, settings)

    def check_content(self, given: Content, times: Times) -> None:
        text = self._render(given, times, self.address)["message"]["text"]
        outside_gsm = set(text) - _GSM - _GSM_DOUBLE
        if not outside_gsm and len(text) + sum(each in _GSM_DOUBLE for each in text) > MAX_GSM_CHARACTERS:
            raise ValueError(f"message.text: an SMS holds at most {MAX_GSM_CHARACTERS} characters")
        if outside_gsm and len(text.encode("utf-16-le")) // 2 > MAX_UNICODE_CHARACTERS:
            outside = f"this one has U+{ord(min(outside_gsm)):04X}, which the GSM alphabet lacks"
            raise ValueError(f"message.text: {outside}, so the SMS holds at most {MAX_UNICODE_CHARACTERS} characters")

    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send:
        client = provider.client(runtime, "pinpoint-sms-voice-v2", outgoing)
        settings = runtime.settings
        request: dict[str, Any] = {
            "DestinationPhoneNumber": outgoing.content["recipient"],
            "MessageBody": outgoing.content["message"]["text"],
            "MessageType": "TRANSACTIONAL",
            "Context": {"duework-id": outgoing.id, "duework-stack": settings.stack},  # comes back in its events
        }
        if sender := outgoing.options["sender"]:
            request["OriginationIdentity"] = sender
        if settings.sms_configuration_set:
            request["ConfigurationSetName"] = settings.sms_configuration_set
        if outgoing.cutoff_at:
            seconds = int(seconds_between(runtime.now(), outgoing.cutoff_at))
            request["TimeToLive"] = min(max(seconds, MIN_TTL_SECONDS), MAX_TTL_SECONDS)

        def send_text() -> Result:
            return Result("delivered", detail=client.send_text_message(**request)["MessageId"])

        def send() -> Result:
            result = provider.call(send_text, outgoing, CODES)
            return replace(result, reason=states.OPTED_OUT) if result.reason == _OPTED_OUT else result

        return send
