"""A caller's trace goes on, from its request to the webhook and the attempt's log line."""

import json
import sys

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from duework.local import events

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
PARENT = f"00-{TRACE}-00f067aa0ba902b7-01"


def traced(world, method, path, traceparent=PARENT, **body):
    event = events.http(method, path, json.dumps({"destination": "shop"} | body).encode(), world.now, traceparent)
    return world.invoke("api", event)["statusCode"]


def test_every_kind_of_work_carries_the_trace_to_its_webhooks_and_its_log_lines(world, shop):
    bad = world.webhook("bad", reports={"destination": "shop", "on": ["failed"]})
    bad.answer = 400
    traced(
        world, "POST", "/v1/reminders", key="k", delay_seconds=0, destination="bad", fallback={"destination": "shop"}
    )
    traced(world, "PUT", "/v1/timers/t", delay_seconds=600)
    world.post("/v1/timers/t/move", delay_seconds=1)
    traced(world, "POST", "/v1/reservations", id="h", hold_seconds=9, remind_before_seconds=[5])
    traced(world, "PUT", "/v1/rules/r", schedule={"cron": "1 * * * *"})
    world.advance(70)
    assert [each.headers["traceparent"] for each in bad.requests + shop.requests] == [PARENT] * 7
    assert [line["trace_id"] for line in world.logs if line["message"] == "attempt"] == [TRACE] * 7


def test_repeat_from_another_span_is_a_repeat_and_keeps_the_first_trace(world, shop):
    parents = (PARENT, f"00-{'1' * 32}-{'2' * 16}-01")
    assert [traced(world, "POST", "/v1/reminders", each, key="k", delay_seconds=9) for each in parents] == [201, 200]
    for each in parents:
        traced(world, "PUT", "/v1/timers/t", each, delay_seconds=9)
    assert [world.reminder(key)["trace_id"] for key in ("k", "timer/t/1/due")] == [TRACE] * 2


@pytest.mark.parametrize(
    ("header", "carried"),
    [
        (f"01{PARENT[2:]}-more", PARENT),
        (f"{PARENT},00-{TRACE}-{'2' * 16}-01", PARENT),
        *((each, None) for each in ("x", PARENT.upper(), f"{PARENT}-x", f"{PARENT}\r\nx: y", f"ff{PARENT[2:]}")),
        (f"00-{'0' * 32}-00f067aa0ba902b7-01", None),
        (f"00-{TRACE}-{'0' * 16}-01", None),
    ],
)
def test_malformed_header_is_ignored(world, shop, header, carried):
    assert traced(world, "POST", "/v1/reminders", header, key="k", delay_seconds=0) == 201
    world.advance(1)
    assert shop.requests[0].headers.get("traceparent") == carried


def test_client_sends_the_span_of_opentelemetry_or_the_header_that_it_is_given(duework_sandbox):
    client, shop = duework_sandbox.client, duework_sandbox.webhook("shop")
    work = {"destination": "shop", "delay_seconds": 1}
    client.create_reminder("no span", **work)
    with TracerProvider().get_tracer("shop").start_as_current_span("checkout"):
        TraceContextTextMapPropagator().inject(span := {})
        client.with_options(traceparent=PARENT).create_reminder("by hand", **work)
        client.with_options(traceparent="no\r\nheader").create_reminder("malformed", **work)
        client.create_reminder("span", **work)
    duework_sandbox.advance(1)
    sent = {each.event["data"]["key"]: each.headers.get("traceparent") for each in shop.deliveries}
    assert sent == {"no span": None, "by hand": PARENT, "malformed": None, "span": span["traceparent"]}


def test_client_needs_no_opentelemetry(duework_sandbox, monkeypatch):
    for name in ("opentelemetry", "opentelemetry.trace"):
        monkeypatch.setitem(sys.modules, name, None)  # an import of it now fails
    assert duework_sandbox.client.status().now == duework_sandbox.now


def test_rule_under_a_deleted_ones_id_does_not_join_its_trace(world, shop):
    traced(world, "PUT", "/v1/rules/r", schedule={"cron": "30 * * * *"})
    world.call("DELETE", "/v1/rules/r")
    world.rule(cron="40 * * * *")
    world.advance(3600)
    assert ["traceparent" in each.headers for each in shop.requests] == [False]
