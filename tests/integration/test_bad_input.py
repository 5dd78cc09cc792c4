import json

import pytest

GOOD = {"key": "k", "destination": "shop", "delay_seconds": 1}
TIMED = {"key": "k", "destination": "shop"}
HOLD = {"id": "1", "destination": "shop"}
MAIL = GOOD | {"destination": "mail", "message": {"text": "Hi"}}


def nested(depth):
    return {"a": nested(depth - 1)} if depth > 1 else {}


def raw(payload):
    return json.dumps(GOOD).encode()[:-1] + b', "payload": {"a": ' + payload + b"}}"


REMINDERS = [
    (b"{", 422, "not valid JSON"),
    (b"\xff\xfe", 422, "not valid JSON"),
    (b"[1]", 422, "JSON object"),
    (b"", 422, "key: is required"),
    (b"[" * 100_000, 422, "32 deep"),
    (b" " * 3_000_000, 413, "over 2097152 bytes"),
    (raw(b"NaN"), 422, "not valid JSON"),
    (raw(b"1e999"), 422, "too large"),
    (raw(b"9" * 5000), 422, "not valid JSON"),
    (raw(b'"\\ud800"'), 422, "not valid JSON"),
    (GOOD | {"payload": nested(32)}, 422, "32 deep"),
    (GOOD | {"payload": {"a": "x" * 16384}}, 413, "the limit is 16384"),
    (GOOD | {"payload": [1]}, 422, "payload"),
    (GOOD | {"colour": "red"}, 422, "colour: is not a known field"),
    (GOOD | {"destination": "nowhere"}, 422, "no destination nowhere"),
    (GOOD | {"destination": "shop\n"}, 422, "destination"),
    (GOOD | {"key": ""}, 422, "key"),
    (GOOD | {"key": "x" * 257}, 422, "256"),
    (GOOD | {"key": "a\nb"}, 422, "printable"),
    (GOOD | {"key": 7.5}, 422, "key"),
    (GOOD | {"key": "reservation-1-reminder/2"}, 422, "reservations make"),
    (GOOD | {"delay_seconds": -1}, 422, "delay_seconds"),
    (GOOD | {"delay_seconds": True}, 422, "delay_seconds"),
    (GOOD | {"delay_seconds": 1e300}, 422, "delay_seconds"),
    (GOOD | {"delay_seconds": 10**400}, 422, "delay_seconds"),
    (GOOD | {"due_at": "2027-01-01T00:00:00Z"}, 422, "either due_at or delay_seconds"),
    (GOOD | {"deliver_by": "2026-10-24T14:00:00Z"}, 422, "deliver_by"),
    (TIMED, 422, "either due_at or delay_seconds"),
    (TIMED | {"due_at": "2027-01-01T09:00:00"}, 422, "no UTC offset"),
    (TIMED | {"due_at": 1800000000}, 422, "RFC 3339"),
    (TIMED | {"due_at": "2027-02-30T09:00:00Z"}, 422, "due_at"),
    (TIMED | {"due_at": "9999-12-31T23:59:59-23:00"}, 422, "between 1970 and 2200"),
    (TIMED | {"due_at": "0001-01-01T00:00:00+23:00"}, 422, "between 1970 and 2200"),
    (GOOD | {"message": {"text": "{{name}}"}}, 422, "{{name}} has no value"),
    (GOOD | {"message": {"text": "{{expires_at}}"}}, 422, "only a reservation"),
    (GOOD | {"message": {"text": "{{payload.a}}" * 600}, "payload": {"a": "x" * 8000}}, 422, "once it is filled in"),
    (GOOD | {"message": {"text": "x", "timezone": "Mars"}}, 422, "unknown time zone"),
    (MAIL, 422, "recipient"),
    (MAIL | {"recipient": "a@example.com, b@example.com"}, 422, "recipient"),
    (MAIL | {"recipient": "a@example.com", "message": None}, 422, "message.text"),
    (MAIL | {"destination": "sms", "recipient": "0170 123456"}, 422, "country code"),
    (MAIL | {"destination": "sms", "recipient": "+12025550123", "message": {"text": "x" * 1601}}, 422, "1530"),
]
HOOK = {"channel": "webhook"}
OTHERS = [
    ("POST", "/v1/reminders/batch", {"items": [GOOD] * 101}, 422, "100"),
    ("POST", "/v1/reminders/cancel", {}, 422, "either key or id"),
    ("POST", "/v1/reminders/cancel", {"key": "none"}, 404, "no reminder"),
    ("POST", "/v1/reservations", HOLD | {"id": "a/b"}, 422, "id"),
    ("POST", "/v1/reservations", HOLD | {"hold_seconds": 0}, 422, "hold_seconds"),
    ("POST", "/v1/reservations", HOLD | {"expires_at": "2020-01-01T00:00:00Z"}, 422, "later than now"),
    ("POST", "/v1/reservations", HOLD | {"remind_before_seconds": [1, 2, 3, 4, 5, 6]}, 422, "at most 5"),
    ("POST", "/v1/reservations/none/confirm", {}, 404, "no reservation none"),
    ("POST", "/v1/pause", {"destination": "nowhere"}, 422, "no destination"),
    ("PUT", "/v1/destinations/d", HOOK, 422, "url"),
    ("PUT", "/v1/destinations/d", HOOK | {"url": "http://example.com"}, 422, "https"),
    ("PUT", "/v1/destinations/d", HOOK | {"url": "https://10.0.0.1"}, 422, "PrivateRanges"),
    ("PUT", "/v1/destinations/d", HOOK | {"url": "https://a:b@example.com"}, 422, "password"),
    ("PUT", "/v1/destinations/d", HOOK | {"url": "https://example.com:99999"}, 422, "url"),
    ("PUT", "/v1/destinations/d", HOOK | {"url": "https://example.com/\r\nX: y"}, 422, "control characters"),
    ("PUT", "/v1/destinations/d", HOOK | {"url": "https://example.com", "secret": "hunter2"}, 422, "whsec_"),
    ("PUT", "/v1/destinations/d", {"channel": "email", "sender": "a@example.com\nBcc: b"}, 422, "sender"),
    ("PUT", "/v1/destinations/_all", {"channel": "sms"}, 422, "name"),
    ("GET", "/v1/reminders?keys=k", None, 422, "keys: is not a parameter"),
    ("GET", "/v1/reminders?key=a&key=b", None, 422, "key"),
    ("GET", "/v1/reminders?limit=101", None, 422, "limit"),
    ("GET", "/v1/reminders?cursor=abc", None, 422, "cursor"),
    ("GET", "/v1/archive?since=yesterday", None, 422, "since"),
    ("GET", "/v1/nothing", None, 404, "no such route"),
]


def test_bad_input_gets_a_problem_that_names_the_cause_and_writes_nothing(world, shop, subtests):
    world.put("/v1/destinations/mail", channel="email", sender="a@example.com")
    world.put("/v1/destinations/sms", channel="sms")
    before = world.emulator.rows()
    for method, path, body, status, words in [("POST", "/v1/reminders", *case) for case in REMINDERS] + OTHERS:
        with subtests.test(f"{path} {str(body)[:100]}"):
            reply = world.call(method, path, body)
            assert (reply.status, reply["status"]) == (status, status)
            assert reply.headers["Content-Type"] == "application/problem+json"
            assert reply["code"] == {404: "not_found", 413: "too_large", 422: "invalid"}[status]
            assert words in reply["detail"]
    assert world.emulator.rows() == before


@pytest.mark.parametrize("key", ["é" * 256, "a b,c&d=e+f/%41", "🙂"])
def test_any_printable_key_can_be_found_again(world, shop, key):
    world.remind(key, subject=key, payload=nested(31))
    assert [each["key"] for query in ("key", "subject") for each in world.items("/v1/reminders", **{query: key})] == [
        key
    ] * 2


def test_longest_subject_can_be_paged(world, shop):
    world.remind_many(2, 600, subject="🙂" * 256)
    assert len(world.items("/v1/reminders", subject="🙂" * 256, limit=1)) == 2
