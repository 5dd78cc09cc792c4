"""Business keys, and the ids derived from them. These are stored, so none of their formats may change."""

import hashlib
import json
import re
import zlib
from datetime import datetime

from duework_core.domain.times import stamp

NAME = r"[A-Za-z0-9][A-Za-z0-9._:@-]{0,127}"
_RESERVED = re.compile(rf"reservation-{NAME}-(expiry|reminder(/[0-9]+)?)")


def reminder_id(key: str) -> str:
    return "rem_" + hashlib.sha256(key.encode()).hexdigest()[:32]


def hold_reminder_key(reservation_id: str, number: int) -> str:
    return f"reservation-{reservation_id}-reminder" + (f"/{number}" if number > 1 else "")


def notice_key(reservation_id: str) -> str:
    return f"reservation-{reservation_id}-expiry"


def occurrence_key(rule_id: str, at: datetime) -> str:
    return f"{rule_id}/{stamp(at)}"


def step_key(timer_name: str, revision: int, step_name: str) -> str:
    return f"timer/{timer_name}/{revision}/{step_name}"


def replay_key(name: str, reminder_id: str) -> str:
    return f"replay/{name}/{reminder_id}"


def follower_key(kind: str, reminder_id: str, token: str) -> str:
    """Return the key of a report or a fallback, which follows the end of another reminder.

    `token` must be random. A reminder can end more than once, and a caller might already use any predictable key.
    """
    return f"{kind}/{reminder_id}/{token}"


def is_reserved(key: str) -> bool:
    """Return whether the key has the form that duework uses for a hold's reminders and its notice."""
    return _RESERVED.fullmatch(key) is not None


def shard_of(name: str, shards: int) -> int:
    return zlib.crc32(name.encode()) % shards


def compact_json(value: object) -> str:
    """Return JSON with no spaces and no ASCII escapes."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def fingerprint(request: object) -> str:
    """Return a hash of a request that does not depend on the order of its fields."""
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:32]
