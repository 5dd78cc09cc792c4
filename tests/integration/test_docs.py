"""The manual's examples run, and its tables match the code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from duework import Client, cli
from duework_core.api.app import app
from duework_core.channels import http
from duework_core.domain import states
from duework_core.runtime.telemetry import METRICS
from duework_core.store import items
from tests.support import template
from tests.support.template import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / "docs" / name).read_text()


def examples(page, language):
    found = re.findall(rf"(<!-- not run.*-->\n)?```{language}\n((?s:.*?))```", page.read_text())
    return [code for not_run, code in found if not not_run]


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
    monkeypatch.setattr(http, "_resolve", only_loopback)
    if page.stem not in ("README", "getting-started", "appointments", "tickets", "holds", "webhooks", "outages"):
        an_incident(duework_sandbox)
    script = 'curl() { command curl --noproxy "*" --fail-with-body "$@"; }\n' + "".join(examples(page, "sh"))
    environ = {"DUEWORK_URL": duework_sandbox.url, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    run = subprocess.run(
        ["bash", "-exc", script], cwd=tmp_path, env=os.environ | environ, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    if page.stem == "getting-started":
        sent = [each.get("type") or each["title"] for each in duework_sandbox.outbox]
        assert sent == ["reminder.due", "timer.due", "reservation.expiring", "reservation.expired", "Any news?"]
    if page.stem == "outages":
        assert run.stdout.count(" missed ") == 2


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.stem)
def test_python_runs(page, duework_sandbox, monkeypatch):
    monkeypatch.setenv("DUEWORK_URL", duework_sandbox.url)
    monkeypatch.setattr("duework.Client.from_stack", lambda stack: duework_sandbox.client)
    for n, code in enumerate(examples(page, "python")):
        names = {}
        exec(code.replace('"8472"', f'"8472-{n}"'), names)
        for test in (value for name, value in names.items() if name.startswith("test_")):
            test(duework_sandbox)
    assert list(duework_sandbox.client.list_destinations())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"]\((?!https:)([^#)]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
    assert page.stem == "README" or f"docs/{page.name}" in PAGES[0].read_text()


def test_each_alarm_names_its_section_of_the_runbook():
    alarms = template.of_type("AWS::CloudWatch::Alarm").values()
    named = {each["Properties"]["AlarmDescription"].partition("docs/runbook.md#")[2] for each in alarms}
    assert named <= anchors(ROOT / "docs/runbook.md") and len(named) == text("runbook.md").count("\n### ")


def test_life_of_a_reminder_is_the_table_of_edges():
    rows = re.findall(r"(?m)^\| ([a-z_]+) \| (.*?) \| (.*?) \|", text("architecture.md"))
    assert {verb: (tuple(old.split(", ")), tuple(new.split(", "))) for verb, old, new in rows} == states.EDGES


def test_parameters_and_metrics_are_listed_as_they_are():
    page = text("operating-contract.md")
    listed = dict(re.findall(r"(?m)^\| `(\w+)` \| ?(\w*) \|", page.partition("## Metrics")[0]))
    assert listed == {name: str(each["Default"]) for name, each in template.source()["Parameters"].items()}
    assert [name for name in METRICS if f"`{name}`" not in page] == []


def test_every_route_code_and_command_is_listed():
    page = text("api.md")
    routes = {f"{route.method} {route.openapi_path}" for route in (*app._static_routes, *app._dynamic_routes)}
    assert set(re.findall(r"(?m)^\| `([A-Z]+ /v1\S+)`", page)) == routes
    source = "".join(path.read_text() for path in (ROOT / "layers/core").rglob("*.py"))
    assert [code for code in re.findall(r'Conflict\(\s*"(\w+)"', source) if f"`{code}`" not in page] == []
    for name, command in typer.main.get_command(cli.app).commands.items():
        row = next(line for line in text("cli.md").splitlines() if line.startswith("|") and f"`duework {name}`" in line)
        assert all(f"`{each}`" in row for each in getattr(command, "commands", []))


def test_every_client_method_is_listed():
    rows = text("python.md").partition("| For | Methods |")[2].partition("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", rows)) == {name for name in vars(Client) if name[0] != "_"} - {"from_stack"}


def test_every_stored_attribute_is_listed():
    kinds = [items.Item]
    for kind in kinds:
        kinds += kind.__subclasses__()
    names = {attribute.attr_name for kind in kinds for attribute in kind.get_attributes().values()}
    assert [name for name in names if f"`{name}`" not in text("stored-format.md")] == []


def test_layout_names_every_folder_of_the_core():
    folders = {path.name for path in (ROOT / "layers/core/duework_core").iterdir() if (path / "__init__.py").exists()}
    assert set(re.findall(r"(?m)^\| `(\w+)/` \|", text("architecture.md").partition("duework_core/")[2])) == folders
