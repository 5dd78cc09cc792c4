"""The embedded stack's short cuts through moto give what plain moto gives."""

import json
from random import Random

from duework.local import resources
from duework.local.emulator import Call

KEYS = [{"pk": {"S": pk}, "sk": {"S": sk}} for pk in "abc" for sk in ("x", "xy", "y")]
CONDITIONS = ["", " AND #r < :a", " AND #r <= :a", " AND #r > :a", " AND #r >= :a", " AND #r BETWEEN :a AND :b"]


def a_write(random, key):
    values = {":d": {"S": random.choice("pq")}, ":w": {"N": str(random.randrange(12))}}
    update = {"UpdateExpression": "SET #d = :d, #w = :w", "ExpressionAttributeValues": values}
    names = {"ExpressionAttributeNames": {"#d": "dk", "#w": "wa"}}
    guarded = {"ConditionExpression": random.choice(["attribute_exists (#d)", "attribute_not_exists (#w)"])}
    return random.choice(
        [
            ("Put", {"Item": key | {"dk": values[":d"], "wa": values[":w"], "other": {"S": "kept"}}}),
            ("Update", {"Key": key} | names | update),
            ("Update", {"Key": key} | names | update | guarded),
            ("Update", {"Key": key, "UpdateExpression": "REMOVE #d, #w"} | names | guarded),
            ("Update", {"Key": key} | names | update | {"UpdateExpression": "SET #d = :d ADD #w :w"}),
            ("Delete", {"Key": key}),
        ]
    )


def a_query(random):
    if random.random() < 0.3:
        condition, values = "#h = :h AND begins_with (#r, :a)", {":h": {"S": random.choice("abc")}, ":a": {"S": "x"}}
        query, names = {}, {"#h": "pk", "#r": "sk"}
    else:
        condition = "#h = :h" + random.choice(CONDITIONS)
        values = {":h": {"S": random.choice("pq")}, ":a": {"N": str(random.randrange(9))}, ":b": {"N": "10"}}
        query, names = {"IndexName": "due"}, {"#h": "dk", "#r": "wa"}
    return query | {
        "KeyConditionExpression": condition,
        "ExpressionAttributeNames": {name: each for name, each in names.items() if name in condition},
        "ExpressionAttributeValues": {name: each for name, each in values.items() if name in condition},
        "ScanIndexForward": random.random() < 0.5,
    }


def test_writes_and_pages_match_plain_moto(world):
    random, emulator = Random(1), world.emulator

    def ask(table, operation, request):
        headers = {"x-amz-target": f"DynamoDB_20120810.{operation}", "content-type": "application/x-amz-json-1.0"}
        body = json.dumps(request).replace("TABLE", table).encode()
        answer = emulator._ask_moto if table == "plain" else world._emulate
        status, _, reply = answer(Call("dynamodb", "POST", "/", headers, body))
        return status, json.loads(reply)

    def pages(table, operation, request):
        _, page = ask(table, operation, request)
        start = page.get("LastEvaluatedKey")
        return page["Items"] + (pages(table, operation, request | {"ExclusiveStartKey": start}) if start else [])

    tables, named, statuses = ("plain", world.settings.table), {"TableName": "TABLE"}, set()
    ask("plain", "CreateTable", named | resources.TABLE)
    for _ in range(80):
        writes = [a_write(random, key) for key in random.sample(KEYS, random.choice([1, 1, 3]))]
        parts = [{verb: named | write} for verb, write in writes]
        single = (f"{writes[0][0]}Item", named | writes[0][1])
        call = ("TransactWriteItems", {"TransactItems": parts}) if parts[1:] else single
        theirs, ours = (ask(table, *call)[0] for table in tables)
        assert ours == theirs
        statuses.add(ours)
        for operation, request in (("Query", a_query(random)), ("Scan", {})):
            theirs, ours = (pages(table, operation, named | request | {"Limit": 4}) for table in tables)
            assert ours == theirs
    assert statuses == {200, 400}
