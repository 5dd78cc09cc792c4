"""What each route, client method, command and screen costs on a stack of usual size, and on one ten times as large.

CPU time is the API's, less the emulator's, plus the client's or the command's own once it is loaded. A route is
measured by one request, and a client's list up to its hundredth item. What a change acts on has the same size in both
stacks. The screens run in Chromium, which must be on PATH or named by CHROMIUM.
"""

import gc
import io
import os
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import thread_time

import typer.main
from playwright.sync_api import sync_playwright

from benchmarks import bill, calls
from benchmarks.growth import copy_rows
from benchmarks.ledger import Ledger
from duework import Client, cli, console
from duework.local import events
from duework.local.server import serve_api
from duework_core.api import route_table
from duework_core.api.app import app
from duework_core.store.restores import Restore
from tests.support.world import LOSE

SIZES = (1, 10)
FIGURES = ("api requests", "read units", "write units", "cpu ms", "reply KB")
ROUTES = {f"route {route.method} {route.path}": route for route in route_table.all_routes(app)}
CLI = typer.main.get_command(cli.app)


class Served(Ledger):
    """A ledger that also bills requests over HTTP, and keeps the figures of each route's first one."""

    def __init__(self):
        self.figures = {}
        super().__init__(shortcuts=False)

    def apply(self, call):
        began = thread_time()
        reply = super().apply(call)
        self.used["cpu ms"] -= 1000 * (thread_time() - began)
        return reply

    def request(self, method, target, body=b"", traceparent=None):
        with self._api_lock:
            before, began = Counter(self.used), thread_time()
            event = events.http(method, target, body, self.now)
            reply = self.invoke("api", event)
            self.used.update({"cpu ms": 1000 * (thread_time() - began), "reply KB": len(reply["body"] or "") / 1024})
            for name, route in ROUTES.items():
                if route.method == method and route.rule.match(event["rawPath"]):
                    self.figures.setdefault(name, {each: self.used[each] - before[each] for each in FIGURES})
                    break
            return reply

    @contextmanager
    def measuring(self, name, *, with_caller=True):
        self.used.clear()
        began = thread_time()
        yield
        self.used["cpu ms"] += 1000 * (thread_time() - began) * with_caller
        self.figures[name] = {each: self.used[each] for each in FIGURES}


def _fill(world, size):
    """Store what grows with the stack: at size 1, about 500 records, of which a subject has 100."""
    shop = world.webhook(rate_per_second=100)
    world.remind_many(5 * size, prefix="old", subject="old")
    world.advance(5)
    for who in ("py", "cli"):
        world.rule(who, cron="@daily")
    world.advance(8 * bill.DAY, outage=True)
    world.advance(60)
    shop.script += [400] * 5 * size
    world.remind_many(5 * size, prefix="failed")
    world.advance(5)
    world.put("/v1/timers/main", destination="shop", delay_seconds=1)
    world.remind("big", subject="big", **bill.CONTENT)
    world.remind("sent", **bill.CONTENT)
    world.advance(5)
    world.remind("waiting", 3600, **bill.CONTENT)
    world.remind("cancelled", 3600, **bill.CONTENT)
    world.post("/v1/reminders/cancel", key="cancelled")
    for key, count in {"big": 100, "sent": 200, "waiting": 100, "cancelled": 10}.items():
        copy_rows(world, key, count * size)
    world.put("/v1/pools/seats", capacity=1000)
    world.hold("main")
    for n in range(10 * size):
        world.put(f"/v1/timers/t{n}", **calls.LATER, **bill.CONTENT)
        world.hold(f"h{n}", items=[{"pool": "seats", "quantity": 1}], **bill.CONTENT)
    for n in range(3 * size):
        world.post(f"/v1/reservations/h{n}/confirm")
        world.put("/v1/timers/main", destination="shop", delay_seconds=7200 + n)
        world.rule("main", cron=f"{n} 9 * * *")
        world.rule(f"r{n}", cron="@daily")
        world.put(f"/v1/pools/p{n}", capacity=5)
    world.put("/v1/calendars/main", timezone="UTC")
    for n in range(size):
        world.put(f"/v1/calendars/c{n}", timezone="UTC")
        world.webhook(f"d{n}")


def _fill_for(world, who):
    """Store what one caller will change."""
    world.webhook(who, on_unknown="hold").script += [LOSE, 400, 400, 400]
    world.remind(f"{who}-unknown", 0, who)
    world.advance(5)
    for prefix, delay_seconds in {"failed": 0, "sent": 0, "waiting": 3600}.items():
        world.remind_many(3, delay_seconds, who, f"{who}-{prefix}", subject=who)
        world.advance(5)
    world.hold(who)


def _begin_restore(world):
    row = Restore(Restore.KIND, "main", source="backup", ran_until=world.now, is_copied=True)
    world.emulator.dynamo.answer("PutItem", {"TableName": world.settings.table, "Item": row.serialize()})
    world.tamper("lanes", "_all", ro={"BOOL": True})


def _commands(group, path=()):
    for name, command in group.commands.items():
        yield from _commands(command, (*path, name)) if hasattr(command, "commands") else [" ".join((*path, name))]


def _call_methods(world, url, methods):
    client = Client(url)
    for name, arguments, fields in methods:
        with world.measuring(f"method {name}"):
            result = getattr(client, name)(*arguments, **fields)
            if isinstance(result, Iterator):
                list(islice(result, 100))


def _run_commands(world, url, lines):
    with TemporaryDirectory() as folder:
        Path(folder, "reminders.csv").write_text("key,due_at\n" + "".join(f"row{n},{calls.TO}\n" for n in range(10)))
        Path(folder, "opt-outs.csv").write_text("recipient\n" + "".join(f"cli{n}@example.com\n" for n in range(10)))
        for line in lines:
            [name] = [name for name in _commands(CLI) if f"{line} ".startswith(f"{name} ")]
            words = ["--url", url, *shlex.split(line.format(folder=folder))]
            with world.measuring(f"command {name}"), redirect_stdout(io.StringIO()) as said, redirect_stderr(said):
                code = CLI.main(words, standalone_mode=False)
            assert not code, f"{line}\n{said.getvalue()}"


def _open_screens(world, url):
    source = (Path(console.__file__).with_name("static") / "console.js").read_text()
    views = re.findall(r"\b(\w+)View\b", source)
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=path, args=flags).new_page()
        page.add_init_script("setInterval = () => {}")  # so that a screen is read once
        for view in dict.fromkeys(views):
            page.goto("about:blank")
            with world.measuring(f"screen {view}", with_caller=False):
                page.goto(f"{url}/#view={view}&{calls.SCREENS.get(view, '')}", wait_until="networkidle")
                page.wait_for_selector("main > *")
            assert world.used["api requests"] and "is not a name" not in page.inner_text("main"), view


def _run(size, *, screens=True):
    with Served() as world, closing(serve_api(world)) as server:
        _fill(world, size)
        for who in ("py", "cli"):
            _fill_for(world, who)
        gc.freeze()  # or a collection of the emulator's rows is charged to whichever call it falls in
        client = Client(server.url)
        if screens:
            _open_screens(world, server.url)
        for target in calls.PAGES:
            with world.measuring(f"page {target}", with_caller=False):
                assert client._transport.send("GET", f"/v1/{target}", None, repeatable=False).status == 200
        world.figures = {name: used for name, used in world.figures.items() if name not in ROUTES}
        _call_methods(world, server.url, calls.METHODS)
        _run_commands(world, server.url, calls.COMMANDS)
        _begin_restore(world)
        _call_methods(world, server.url, calls.METHODS_IN_A_RESTORE)
        _run_commands(world, server.url, calls.COMMANDS_IN_A_RESTORE)
        return world.figures


def _growth(usual, large):
    return f"{round(usual, 1):g} to {round(large, 1):g}" + (f" (x{large / usual:.1f})" if usual else "")


def measure():
    wanted = {*ROUTES, *(f"command {name}" for name in _commands(CLI))}
    wanted |= {f"method {name}" for name in dir(Client) if not name.startswith("_")}
    missing = wanted - {*_run(1, screens=False), *calls.LEFT_OUT}  # this run also loads what is loaded on first use
    assert not missing, f"Add these to benchmarks/calls.py: {sorted(missing)}"
    usual, large = map(_run, SIZES)
    return {
        name: ", ".join(f"{each} {_growth(usual[name][each], large[name][each])}" for each in FIGURES)
        for name in sorted(usual)
    }
