"""The console in Chromium, which must be on PATH or named by CHROMIUM."""

import os
import shutil
from contextlib import closing

import boto3
import pytest
from playwright.sync_api import expect, sync_playwright

from duework import console
from duework.local.server import serve_api
from duework.transport import Transport
from tests.support.gateway import Gateway

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
expect.set_options(timeout=20_000)  # a crowded stack on a busy machine takes seconds to answer


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "Install chromium, or set CHROMIUM to a browser's path."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser):
    with browser.new_context(
        viewport={"width": 1280, "height": 720}, color_scheme="dark", timezone_id="Asia/Tokyo"
    ) as context:
        page, errors = context.new_page(), []
        context.clock.install()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


@pytest.fixture
def show(page, world):
    with closing(serve_api(world)) as server:
        yield lambda route: page.goto(f"{server.url}/#view={route}")
        page.close()


@pytest.fixture
def night(duework_sandbox):
    """A paused backlog, a throttled destination, and one with a failed and an unknown reminder."""
    sandbox, client = duework_sandbox, duework_sandbox.client
    sandbox.webhook("warehouse")
    carrier = sandbox.webhook("carrier", rate_per_second=5)
    support = sandbox.webhook("support", on_unknown="hold")
    client.put_destination("mail", channel="email", sender="holds@example.com")
    client.pause_destination("warehouse")
    carrier.fail(429, retry_after=900, times=3)
    support.fail(503, text="upstream unavailable")
    support.lose_response()
    support.fail(422, text="ticket is closed")
    client.create_reminder("ticket-4821-nudge", destination="support", delay_seconds=0, subject="ticket-4821")
    client.create_reminder("ticket-4790-nudge", destination="support", delay_seconds=30)
    client.create_reminders(
        {"key": f"pickup-{n}", "destination": "warehouse", "delay_seconds": 60 + n} for n in range(120)
    )
    client.create_reminders({"key": f"slot-{n}", "destination": "carrier", "delay_seconds": 400} for n in range(3))
    client.create_reservation("8472", destination="warehouse", subject="ticket-4821")
    schedule = {"cron": "0 9 * * mon-fri", "timezone": "Europe/Berlin"}
    client.put_rule("ticket-4821", destination="support", schedule=schedule, subject="ticket-4821")
    sandbox.advance(492)
    return sandbox


@pytest.fixture
def gateway(night):
    """Its `link` opens the console as `duework console --url` serves it."""
    with closing(Gateway(night.url)) as gateway:
        server, gateway.link = console.serve(Transport(gateway.url, boto3.Session(), 0, 30))
        with closing(server):
            yield gateway
