"""The manual's Python examples run, and its tables match the code."""

import re

import pytest
import typer

from duework import Client, cli
from duework_core.api.app import app
from duework_core.api.route_table import all_routes
from duework_core.domain import states
from duework_core.runtime.telemetry import METRICS
from tests.support import releases, template
from tests.support.manual import GUIDES, PAGES, examples, run_python
from tests.support.template import ROOT


def text(name):
    [page] = (page for page in PAGES if page.name == name)
    return page.read_text()


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.stem)
def test_python_runs(page, duework_sandbox, monkeypatch):
    check_python(page, duework_sandbox, monkeypatch)


def check_python(page, duework_sandbox, monkeypatch):
    monkeypatch.setenv("DUEWORK_URL", duework_sandbox.url)
    monkeypatch.setattr("duework.Client.from_stack", lambda stack: duework_sandbox.client)
    for name, test in run_python(page).items():
        if name.startswith("test_"):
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


def test_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {(index.parent / path).resolve() for path in re.findall(r"]\(([^#)]*)", index.read_text())}
    assert {page.resolve() for page in PAGES if page.name != "README.md"} <= listed


def test_each_guide_has_python_and_typescript():
    assert [page.name for page in GUIDES if not (examples(page, "python") and examples(page, "ts"))] == []


def test_pages_that_the_code_and_every_releases_alarms_name_are_there():
    folders = ("src", "layers/core/duework_core", "clients/typescript/src")
    sources = [
        path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".js", ".ts")
    ]
    sources += [ROOT / "template.yaml", ROOT / "clients/typescript/README.md"]
    texts = [path.read_text() for path in sources] + [releases.text(each, "template.yaml") for each in releases.COMMITS]
    named = {found for each in texts for found in re.findall(r"(docs/[\w/-]+\.md)#?([\w-]*)", each)}
    assert ("docs/runbook.md", "oldest-due-age") in named
    assert [(path, anchor) for path, anchor in named if anchor not in {"", *anchors(ROOT / path)}] == []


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
    routes = {f"{route.method} {route.openapi_path}" for route in all_routes(app)}
    assert set(re.findall(r"(?m)^\| `([A-Z]+ /v1\S+)`", page)) == routes
    source = "".join(path.read_text() for path in (ROOT / "layers/core").rglob("*.py"))
    assert [code for code in re.findall(r'Conflict\(\s*"(\w+)"', source) if f"`{code}`" not in page] == []
    for name, command in typer.main.get_command(cli.app).commands.items():
        row = next(line for line in text("cli.md").splitlines() if line.startswith("|") and f"`duework {name}`" in line)
        assert all(f"`{each}`" in row for each in getattr(command, "commands", []))


def test_every_client_method_is_listed():
    rows = text("python.md").partition("| For | Methods |")[2].partition("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", rows)) == {name for name in dir(Client) if name[0] != "_"} - {"from_stack"}


def test_layout_names_every_folder_of_the_core():
    folders = {path.name for path in (ROOT / "layers/core/duework_core").iterdir() if (path / "__init__.py").exists()}
    assert set(re.findall(r"(?m)^\| `(\w+)/` \|", text("architecture.md").partition("duework_core/")[2])) == folders
