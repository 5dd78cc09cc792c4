"""Wraps moto's DynamoDB so that it stays fast at any table size.

moto still stores the items, validates each request and evaluates each condition. On its own, it also sorts the whole
table for each query, copies the table for each item of a transaction, walks each update's syntax tree ten times, parses
each condition twice, and measures an item again for each of its attributes. This module avoids that work, and a test
compares its results with plain moto's.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy, deepcopy
from functools import lru_cache
from itertools import islice
from typing import Any

from moto.core.exceptions import JsonRESTError
from moto.core.utils import camelcase_to_underscores
from moto.dynamodb.comparisons import get_filter_expression
from moto.dynamodb.exceptions import MockValidationException
from moto.dynamodb.models.dynamo_type import DynamoType, Item, LimitedSizeDict
from moto.dynamodb.responses import DynamoHandler
from sortedcontainers import SortedList

from duework.local import resources

Wire = dict[str, Any]  # an item, a key or a request, in DynamoDB's JSON wire format
Key = tuple[str, ...]

# The attributes that each sort order uses, by index name. None is the table itself, and "ttl" is for the pump.
_ORDERS: dict[str | None, tuple[str, ...]] = {
    None: ("pk", "sk"),
    "ttl": ("ttl", "pk", "sk"),
    **{name: (*keys, "pk", "sk") for name, keys in resources.INDEXES.items()},
}
_PLAIN_UPDATE = re.compile(
    r"(SET (?P<sets>#\w+ = :\w+(, #\w+ = :\w+)*))? ?(REMOVE (?P<removes>#\w+(, #\w+)*))?"
    r" ?(ADD (?P<adds>#\w+ :\w+(, #\w+ :\w+)*))?"
)


_CONDITION = ("ConditionExpression", "ExpressionAttributeNames", "ExpressionAttributeValues")
_MAX_UNCHECKED_BYTES = 200_000  # smaller writes skip moto's slow check of an item's size


@lru_cache(maxsize=4096)
def _parse_condition(terms: str) -> Any:
    return get_filter_expression(*json.loads(terms))


class _Infinity:
    """A sentinel that sorts after any value."""

    def __lt__(self, other: object) -> bool:
        return False

    def __gt__(self, other: object) -> bool:
        return True


_INFINITY = _Infinity()


def _sortable(value: Wire) -> Any:
    return int(value["N"]) if "N" in value else value["S"]


def writes_of(operation: str, request: Wire) -> list[Wire]:
    """Return the puts, updates and deletes in a request, each with its table's name."""
    if operation == "BatchWriteItem":
        tables = request["RequestItems"].items()
        return [{"TableName": name, **write} for name, parts in tables for part in parts for write in part.values()]
    parts = request.get("TransactItems", [{operation.removesuffix("Item"): request}])
    return [write for part in parts for verb, write in part.items() if verb in ("Put", "Update", "Delete")]


class _Handler(DynamoHandler):
    """moto's handler without its HTTP layer, which takes half of each call to turn JSON into JSON."""

    def __init__(self, backend: Any, request: Wire) -> None:
        self._backend = backend
        self.body = request

    @property
    def dynamodb_backend(self) -> Any:
        return self._backend


class Dynamo:
    """A proxy between moto's handler and its backend. It is not thread-safe, so hold the emulator's lock."""

    def __init__(self, backend: Any, table: str) -> None:
        self._backend = backend
        self._table = table
        self._orders: dict[str | None, SortedList[Any]] = {name: SortedList() for name in _ORDERS}
        self._entries: dict[Key, dict[str | None, tuple[Any, ...]]] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def add_table(self, name: str, definition: Wire) -> None:
        self._run("CreateTable", {"TableName": name, **deepcopy(definition)})

    def answer(self, operation: str, request: Wire) -> tuple[int, str]:
        """Run one request, and return the reply's status and JSON body."""
        parts = request.get("TransactItems", [])
        writes = writes_of(operation, request)
        checked_setitem = LimitedSizeDict.__setitem__
        if len(json.dumps(writes)) < _MAX_UNCHECKED_BYTES:
            LimitedSizeDict.__setitem__ = dict.__setitem__  # type: ignore[method-assign]
        try:
            if operation == "TransactWriteItems":
                with self._only_rows_of(parts):
                    result = self._run(operation, request | {"TransactItems": list(map(self._simplify, parts))})
            elif operation == "UpdateItem" and (put := self._as_put(request)):
                self._run("PutItem", self._drop_met_condition(put))
                result = {"Attributes": put["Item"]} if request.get("ReturnValues") == "ALL_NEW" else {}
            else:
                result = self._run(operation, self._drop_met_condition(request) if operation == "PutItem" else request)
        except JsonRESTError as error:
            return error.code or 400, str(error.description)
        finally:
            LimitedSizeDict.__setitem__ = checked_setitem  # type: ignore[method-assign]
            Item.instances_tracked.clear()  # type: ignore[attr-defined]  # or moto keeps every old item
        for write in writes:
            if write["TableName"] == self._table:
                key = write.get("Key") or write["Item"]
                self._reindex(key["pk"]["S"], key["sk"]["S"])
        return 200, json.dumps(result, default=lambda value: value.to_json())

    def _run(self, operation: str, request: Wire) -> Any:
        return getattr(_Handler(self, request), camelcase_to_underscores(operation))().result

    def _simplify(self, part: Wire) -> Wire:
        """Return a cheaper equivalent of one part of a transaction, or the part itself if there is none."""
        put = self._as_put(part["Update"]) if "Update" in part else part.get("Put")
        return {"Put": self._drop_met_condition(put)} if put else part

    def _drop_met_condition(self, put: Wire) -> Wire:
        """Return the put without its condition if that holds. A failing condition stays, for moto to refuse."""
        terms = [put.get(name) for name in _CONDITION]
        if terms[0] and _parse_condition(json.dumps(terms)).expr(self._backend.get_item(put["TableName"], put["Item"])):
            return {name: value for name, value in put.items() if name not in _CONDITION}
        return put

    def _as_put(self, update: Wire) -> Wire | None:
        """Return the equivalent put of an update that only sets, removes and adds to numbers, or else None."""
        plain = _PLAIN_UPDATE.fullmatch(update["UpdateExpression"])
        if not plain:
            return None
        names = update["ExpressionAttributeNames"]
        values = update.get("ExpressionAttributeValues", {})
        stored = self._backend.get_item(update["TableName"], update["Key"])
        item = stored.to_json()["Attributes"] if stored else dict(update["Key"])
        for name, value in re.findall(r"(#\w+) = (:\w+)", plain["sets"] or ""):
            item[names[name]] = values[value]
        for name in re.findall(r"#\w+", plain["removes"] or ""):
            item.pop(names[name], None)
        for name, value in re.findall(r"(#\w+) (:\w+)", plain["adds"] or ""):
            before = item.get(names[name], {"N": "0"})
            if "N" not in values[value] or "N" not in before:
                return None
            item[names[name]] = {"N": str(int(before["N"]) + int(values[value]["N"]))}
        used = set(re.findall(r"[#:]\w+", update.get("ConditionExpression", "")))
        condition = {
            "ConditionExpression": update.get("ConditionExpression"),
            "ExpressionAttributeNames": {name: names[name] for name in used & set(names)},
            "ExpressionAttributeValues": {name: values[name] for name in used & set(values)},
        }
        given = {name: value for name, value in condition.items() if value}
        return {"TableName": update["TableName"], "Item": item, **given}

    @contextmanager
    def _only_rows_of(self, parts: list[Wire]) -> Iterator[None]:
        """Hide the rows that a transaction does not name, so that moto's backup for a rollback is small."""
        tables = self._backend.tables
        table = tables[self._table]
        keys = [each.get("Key") or each["Item"] for part in parts for each in part.values()]
        all_rows = table.items
        table.items = defaultdict(dict)
        for pk, sk in ((DynamoType(key["pk"]), DynamoType(key["sk"])) for key in keys):
            if sk in all_rows.get(pk, {}):
                table.items[pk][sk] = all_rows[pk].pop(sk)

        def backup(memo: dict[int, Any]) -> Any:
            copied = copy(table)  # a transaction changes neither the schema nor the indexes' definitions
            copied.items = deepcopy(table.items, memo)
            return copied

        table.__deepcopy__ = backup
        try:
            yield
        finally:
            del table.__deepcopy__
            for pk, rows in tables[self._table].items.items():
                all_rows[pk].update(rows)
            table.items, tables[self._table] = all_rows, table

    # Sorted orders, in place of moto's scans

    def _stored(self, pk: str, sk: str) -> Any:
        rows = self._backend.tables[self._table].items.get(DynamoType({"S": pk}), {})
        return rows.get(DynamoType({"S": sk}))

    def _reindex(self, pk: str, sk: str) -> None:
        for order, entry in self._entries.pop((pk, sk), {}).items():
            self._orders[order].remove(entry)
        if stored := self._stored(pk, sk):
            self._entries[pk, sk] = {
                order: tuple(_sortable(stored.attrs[name].to_json()) for name in names)
                for order, names in _ORDERS.items()
                if all(name in stored.attrs for name in names)
            }
            for order, entry in self._entries[pk, sk].items():
                self._orders[order].add(entry)

    def query(
        self,
        table: str,
        partition: Wire,
        comparison: str | None,
        operands: list[Wire],
        limit: int | None,
        start: Wire | None,
        forward: bool,
        projection: list[list[str]] | None,
        index_name: str | None,
        consistent_read: bool,
        **_: Any,
    ) -> tuple[list[Any], int, Wire | None]:
        if index_name and consistent_read:
            raise MockValidationException("Consistent reads are not supported on global secondary indexes")
        low, high = _bounds(_sortable(partition), comparison, [_sortable(operand) for operand in operands])
        if start:
            last = _starting_key(start, index_name)
            if not low <= last < high:
                raise MockValidationException("The provided starting key is outside query boundaries")
            if forward:
                low = (*last, _INFINITY)
            else:
                high = last
        entries = self._orders[index_name].irange(low, high, inclusive=(True, False), reverse=not forward)
        return self._page(entries, index_name, limit, projection)

    def scan(
        self, table: str, filters: Wire, limit: int | None, start: Wire | None, **options: Any
    ) -> tuple[list[Any], int, Wire | None]:
        index = options["index_name"]
        low = (*_starting_key(start, index), _INFINITY) if start else None
        items, scanned, last = self._page(
            self._orders[index].irange(low), index, limit, options["projection_expression"]
        )
        wanted = get_filter_expression(options["filter_expression"], options["expr_names"], options["expr_values"])
        return [item for item in items if wanted.expr(item)], scanned, last

    def _page(
        self, entries: Iterator[Key], index: str | None, limit: int | None, projection: list[list[str]] | None
    ) -> tuple[list[Any], int, Wire | None]:
        stored = [self._stored(*entry[-2:]).attrs for entry in islice(entries, limit)]
        projected = _ORDERS[index] if index else [path[0] for path in projection or []]
        items = [_ResultItem({name: attrs[name] for name in projected or attrs if name in attrs}) for attrs in stored]
        # As on DynamoDB, a full page has a next one, even if that is empty.
        last = {name: stored[-1][name] for name in _ORDERS[index]} if len(stored) == limit else None
        return items, len(items), last

    # For the pump, and for tests

    def row(self, pk: str, sk: str) -> dict[str, Any] | None:
        """Return a row's values, or None if there is no such row. Numbers are strings, as in the wire format."""
        stored = self._stored(pk, sk)
        return {name: value.value for name, value in stored.attrs.items()} if stored else None

    def partition(self, pk: str | None = None) -> list[Key]:
        """Return the keys in one partition, or in the whole table if `pk` is None."""
        return list(self._orders[None].irange(*_bounds(pk, None, [])) if pk else self._orders[None])

    def expiring(self) -> Iterator[tuple[int, str, str]]:
        """Return the TTL and key of each item that has a TTL, soonest first."""
        return iter(self._orders["ttl"])

    def heads(self, index: str) -> Iterator[tuple[str, int]]:
        """Yield each partition of an index, with its lowest sort key."""
        order = self._orders[index]
        position = 0
        while position < len(order):
            partition, lowest, *_ = order[position]
            yield partition, lowest
            position = order.bisect((partition, _INFINITY))


class _ResultItem:
    def __init__(self, attrs: dict[str, Any]) -> None:
        self.attrs = attrs


def _starting_key(start: Wire, index: str | None) -> tuple[Any, ...]:
    types = {each["AttributeName"]: each["AttributeType"] for each in resources.ATTRIBUTES}
    if {name: list(value) for name, value in start.items()} != {name: [types[name]] for name in _ORDERS[index]}:
        raise MockValidationException("The provided starting key is invalid")
    try:
        return tuple(_sortable(start[name]) for name in _ORDERS[index])
    except ValueError:
        raise MockValidationException("The parameter cannot be converted to a numeric value") from None


def _bounds(partition: Any, comparison: str | None, operands: list[Any]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Return the range of entries that a key condition matches. The start is inclusive, and the end exclusive."""
    first = (partition,)
    last = (partition, _INFINITY)
    if comparison is None:
        return first, last
    below = (partition, operands[0])
    above = (partition, operands[-1], _INFINITY)
    if comparison == "BEGINS_WITH":
        return below, (partition, operands[0] + "\U0010ffff", _INFINITY)
    ranges = {"<": (first, below), "<=": (first, above), ">": (above, last), ">=": (below, last)}
    return ranges.get(comparison, (below, above))
