"""The embedded stack's copy of what template.yaml declares, which a test compares with the template."""

from typing import Any

from duework_core.channels.addresses import PLAIN_HTTP
from duework_core.runtime.settings import Settings

ACCOUNT = "000000008600"
REGION = "us-east-1"
STACK = "duework-local"
# The emulator intercepts every request. If one were ever sent, it would go to port 0, where nothing can listen.
NOWHERE = "http://127.0.0.1:0"
# What webhooks may reach when the stack serves containers.
CONTAINER_RANGES = f"127.0.0.0/8,::1/128,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7,{PLAIN_HTTP}"

VISIBILITY_TIMEOUTS = 6  # times the function's timeout
MAX_RECEIVES = 5
STREAM_BATCH = 500
STREAM_RETRIES = 10

STREAM_FILTER = {
    "eventName": ["REMOVE"],
    "userIdentity": {"type": ["Service"], "principalId": ["dynamodb.amazonaws.com"]},
    "dynamodb": {"Keys": {"sk": {"S": [{"prefix": "purge#"}]}}},
}


def settings(**overrides: Any) -> Settings:
    queue = f"https://sqs.{REGION}.amazonaws.com/{ACCOUNT}/{STACK}"
    defaults: dict[str, Any] = {
        "stack": STACK,
        "table": STACK,
        "idempotency_table": f"{STACK}-idempotency",
        "queue_url": f"{queue}-work",
        "slow_queue_url": f"{queue}-slow",
        "expiry_queue_url": f"{queue}-expiries",
        "pass_queue_url": f"{queue}-passes",
        "archive_bucket": f"{STACK}-archive",
        "event_bus": f"{STACK}-events",
        "endpoint_url": NOWHERE,
        "private_ranges": "127.0.0.0/8,::1/128",
        "email_enabled": True,
        "sms_enabled": True,
        "email_configuration_set": STACK,
        "sms_configuration_set": STACK,
        "queue_arns": f"arn:aws:sqs:{REGION}:*:*",
    }
    return Settings(**defaults | overrides)


def _keys(*names: str) -> list[dict[str, str]]:
    return [{"AttributeName": name, "KeyType": type} for name, type in zip(names, ("HASH", "RANGE"), strict=False)]


INDEXES = {
    "due": ("dk", "wa"),
    "open": ("ok", "oa"),
    "subject": ("su", "pk"),
    "list": ("lk", "pk"),
    "history": ("d", "da"),
}
ATTRIBUTES = [
    {"AttributeName": name, "AttributeType": "N" if name in ("wa", "oa", "da") else "S"}
    for name in ("pk", "sk", "dk", "wa", "ok", "oa", "su", "lk", "d", "da")
]

TABLE = {
    "BillingMode": "PAY_PER_REQUEST",
    "KeySchema": _keys("pk", "sk"),
    "AttributeDefinitions": ATTRIBUTES,
    "GlobalSecondaryIndexes": [
        {"IndexName": name, "KeySchema": _keys(*keys), "Projection": {"ProjectionType": "KEYS_ONLY"}}
        for name, keys in INDEXES.items()
    ],
}

IDEMPOTENCY_TABLE = {
    "BillingMode": "PAY_PER_REQUEST",
    "KeySchema": _keys("id"),
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
}
