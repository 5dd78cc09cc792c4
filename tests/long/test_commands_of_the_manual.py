"""Each page's shell examples run in bash, against the embedded stack."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from duework_core.channels import http
from tests.support.manual import PAGES, examples


def only_loopback(host, *rest, resolve=http._resolve):
    """The manual's example hosts are never looked up."""
    if host != "127.0.0.1":
        raise http.NotSent("name_not_resolved")
    return resolve(host, *rest)


def an_incident(sandbox):
    client, shop, support = sandbox.client, sandbox.webhook("shop"), sandbox.webhook("support", on_unknown="hold")
    shop.fail(400, times=2)
    support.lose_response(times=2)
    client.create_reservation("8472", destination="shop", hold_seconds=5)
    client.create_reminder("refused", destination="shop", delay_seconds=0)
    client.create_reminder("order-1001-pickup", destination="shop", delay_seconds=3600, subject="ticket-4821")
    for number in (4821, 4822):
        client.create_reminder(f"ticket-{number}-nudge", destination="support", delay_seconds=0)
    sandbox.advance(10)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "sh")], ids=lambda page: page.stem)
def test_commands_run(page, duework_sandbox, tmp_path, monkeypatch):
    check_commands(page, duework_sandbox, tmp_path, monkeypatch)


def check_commands(page, duework_sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(http, "_resolve", only_loopback)
    if page.stem not in ("README", "first-steps", "appointments", "tickets", "holds", "webhooks", "outages"):
        an_incident(duework_sandbox)
    script = 'curl() { command curl --noproxy "*" --fail-with-body "$@"; }\n' + "".join(examples(page, "sh"))
    environ = {"DUEWORK_URL": duework_sandbox.url, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    run = subprocess.run(
        ["bash", "-exc", script], cwd=tmp_path, env=os.environ | environ, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    if page.stem == "first-steps":
        sent = [each.get("type") or each["title"] for each in duework_sandbox.outbox]
        assert sent == ["reminder.due", "timer.due", "reservation.expiring", "reservation.expired", "Any news?"]
    if page.stem == "outages":
        assert run.stdout.count(" missed ") == 2
