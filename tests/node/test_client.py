"""clients/typescript."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from duework import Client
from tests.support.gateway import Gateway
from tests.support.manual import PAGES, examples, run_python
from tests.support.node import CLIENT, run
from tests.support.template import ROOT
from tests.support.tickets import EVENTS


def compile(project, *files):
    types = ("--types", "node", "--typeRoots", CLIENT / "node_modules/@types")
    options = ("--strict", "--module", "nodenext", "--target", "es2022", "--skipLibCheck", *types)
    run(CLIENT / "node_modules/.bin/tsc", *options, *files, cwd=project)


def test_generated_types_are_not_stale():
    document = run(sys.executable, "scripts/openapi.py", cwd=ROOT)
    fresh = subprocess.check_output(["node", "scripts/generate.js"], cwd=CLIENT, input=document, text=True)
    assert fresh == (CLIENT / "src/generated.ts").read_text(), "Run make typescript"


def test_it_has_every_route_and_each_method_of_the_python_client():
    source = (CLIENT / "src/client.ts").read_text()
    routes = re.findall(r'(?m)^    (\w+): \["[A-Z]+", "/v1', (CLIENT / "src/generated.ts").read_text())
    assert set(re.findall(r'this\.#\w+\("(\w+)"', source)) == set(routes)
    ours = {name.lower() for name in re.findall(r"(?m)^  (?:async \*?)?(\w+)\(", source)}
    assert ours - {"constructor"} == {name.replace("_", "") for name in dir(Client) if name[0] != "_"} - {"fromstack"}


def test_error_codes_of_the_service_are_all_offered():
    source = "".join(path.read_text() for path in (ROOT / "layers/core").rglob("*.py"))
    offered = re.findall(r"\w+", (CLIENT / "src/problems.ts").read_text())
    assert set(re.findall(r'Conflict\(\s*"(\w+)"', source)) <= set(offered)


def test_packed_client_compiles_strictly_and_passes_its_tests(project, duework_sandbox):
    names = ("client.test.ts", "types.cts", "traced.ts", "vitest.test.ts")
    compile(project, *(shutil.copy(CLIENT / "test" / name, project) for name in names))
    with closing(Gateway(duework_sandbox.url)) as gateway:
        told = run("node", "--test-reporter=tap", "client.test.js", cwd=project, GATEWAY_URL=gateway.url)
    assert re.search(r"# pass [1-9][0-9]*\n# fail 0", told)


@pytest.fixture(scope="module")
def compiled(project):
    """Compile each of the manual's TypeScript examples as a program of its own, and return their files by page."""
    files = {page: [] for page in PAGES}
    for page in PAGES:
        for n, code in enumerate(examples(page, "ts")):
            files[page].append(project / f"example-{page.stem}-{n}.ts")
            files[page][-1].write_text(code)
    compile(project, *(file.name for of_a_page in files.values() for file in of_a_page))
    return files


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "ts")], ids=lambda page: page.stem)
def test_manuals_examples_run(page, compiled, project, duework_sandbox):
    for file in compiled[page]:
        run("node", file.with_suffix(".js").name, cwd=project, DUEWORK_URL=duework_sandbox.url)
    assert list(duework_sandbox.client.list_destinations())


def test_ticket_guides_two_consumers_set_the_same_timers(project, duework_sandbox, monkeypatch):
    monkeypatch.setenv("DUEWORK_URL", duework_sandbox.url)
    page = ROOT / "docs/guides/tickets.md"
    guide, [consumer] = run_python(page), examples(page, "ts")
    rows = [row | {"id": row["version"]} for row in EVENTS]
    feed = f"for (const row of {json.dumps([*rows, rows[-1] | {'version': 1}])} as Ticket[]) await onTicket(row);"
    (project / "consumer.ts").write_text(consumer + feed)
    compile(project, "consumer.ts")
    run("node", "consumer.js", cwd=project)
    timers = list(duework_sandbox.client.list_timers())
    for row in rows:  # The same sequence with another request would raise.
        guide["on_ticket"](row)
    assert list(duework_sandbox.client.list_timers()) == timers
