"""Runs the layer that ships on an arm64 Python, under qemu unless this machine is arm64 itself."""

import json
import platform
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from standardwebhooks import Webhook

from duework.local import events
from duework.local.resources import NOWHERE
from duework.local.server import serve_aws
from duework_core.runtime.clock import Clock
from tests.deploy.conftest import TOOLS
from tests.support import samples
from tests.support.template import ROOT
from tests.support.world import Endpoint

HERE = Path(__file__).parent
PREFIX = TOOLS / "arm64/python"
IS_EMULATED = platform.machine() != "aarch64"
QEMU = [TOOLS / "arm64/qemu", "-L", PREFIX / "aarch64-conda-linux-gnu/sysroot"] if IS_EMULATED else []

# The parts of libraries that need Windows, a browser or an optional package. duework uses none of them.
OPTIONAL = {
    "aws_lambda_powertools.event_handler.middlewares": ["schema_validation"],
    "aws_lambda_powertools.utilities": ["auth.jwt", "data_masking", "kafka.deserializer", "validation"],
    "aws_lambda_powertools.utilities.idempotency.persistence": ["cache", "redis"],
    "babel": ["messages.setuptools_frontend"],
    "boto3": ["crt"],
    "botocore": ["crt", "docs.translator"],
    "cffi": ["_shimmed_dist_utils"],
    "dateutil": ["tz.win", "tzwin"],
    "dns": ["_trio_backend", "quic"],
    "phonenumbers": ["carrier", "geocoder", "timezone"],
    "pydantic": ["mypy", "v1._hypothesis_plugin", "v1.mypy"],
    "s3transfer": ["crt"],
    "tzlocal": ["win32"],
    "urllib3": ["contrib.emscripten", "contrib.pyopenssl", "contrib.socks", "http2.connection"],
}


def run(script, *arguments, path, endpoint=NOWHERE, input=""):
    """Run a script with nothing to import but the standard library and the folders of `path`."""
    environ = json.loads((ROOT / "events/env.json").read_text())["Parameters"] | {
        "DUEWORK_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        "AWS_EC2_METADATA_DISABLED": "true",
        "PYTHONPATH": ":".join(map(str, path)),
        "PYTHONTZPATH": "",  # so that time zones come from the layer, and not from this machine
    }
    command = [*QEMU, PREFIX / "bin/python3.13", "-S", "-P", HERE / script, *arguments]
    done = subprocess.run(command, env=environ, input=input, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def import_all(site, folder):
    run("import_all.py", site, folder / "report.json", path=[site])
    return json.loads((folder / "report.json").read_text())


@pytest.fixture
def invoke(build, tmp_path):
    """Starts a built function against a world's AWS, gives it each event, and returns its replies."""

    def invoke(function, world, *given):
        path, replies = [build / f"{function.title()}Function", build / "CoreLayer/python"], tmp_path / "replies.json"
        with closing(serve_aws(world)) as aws:
            log = run("invoke.py", replies, path=path, endpoint=aws.url, input=json.dumps(given))
        assert '"level":"ERROR"' not in log, log  # a handler logs most errors, and goes on
        return json.loads(replies.read_text())

    return invoke


def test_every_module_imports_from_its_shipped_bytecode(build, tmp_path):
    site = build / "CoreLayer/python"
    report = import_all(site, tmp_path)
    assert (report["machine"], report["python"]) == ("aarch64", [3, 13])
    assert report["libc"] == "glibc 2.34" or not IS_EMULATED
    optional = tuple(f"{package}.{part}." for package, parts in OPTIONAL.items() for part in parts)
    assert {name: error for name, error in report["failed"].items() if not f"{name}.".startswith(optional)} == {}
    native, ours = set(site.rglob("*.so")), set(site.glob("duework_core/**/*.py"))
    assert native and ours and native | ours <= set(map(Path, report["imported"]))
    assert report["compiled"] == []


def test_module_for_another_machine_or_without_bytecode_is_caught(build, tmp_path):
    [module] = build.glob("CoreLayer/python/_cffi_backend.*.so")
    content, site = bytearray(module.read_bytes()), tmp_path / "site"
    content[18] = 62  # an ELF header's number for x86-64
    site.mkdir()
    (site / module.name).write_bytes(content)
    (site / "source_only.py").write_text("")
    report = import_all(site, tmp_path)
    assert (list(report["failed"]), report["compiled"]) == (["_cffi_backend"], [str(site / "source_only.py")])


@pytest.mark.parametrize("event", samples.EVENTS)
def test_handler_does_the_work_of_its_sample_event(new_world, invoke, event):
    world = samples.prepare(new_world, event)
    [reply] = invoke(event.split("-")[0], world, json.loads((ROOT / f"events/{event}.json").read_text()))
    samples.check(world, event, reply)


def test_libraries_that_no_sample_event_loads_do_their_work(new_world, invoke):
    """Covers cryptography, holidays, tzdata, phonenumbers and email-validator."""
    world, url = new_world(start=Clock().now()), "https://shop.example.com/hook"
    world.put("/v1/destinations/sms", channel="sms")
    world.put("/v1/destinations/mail", channel="email", sender="a@example.com")
    text = {"delay_seconds": 0, "message": {"text": "Hi"}}
    schedule = {"cron": "0 9 * * *", "timezone": "Europe/Berlin", "calendar": "de"}
    requests = [
        ("PUT", "/v1/destinations/shop", {"channel": "webhook", "url": url}),
        ("PUT", "/v1/calendars/de", {"timezone": "Europe/Berlin", "holidays": "DE"}),
        ("POST", "/v1/schedules/preview", {"schedule": schedule, "after": "2030-12-24T12:00:00Z", "count": 1}),
        ("POST", "/v1/reminders", {"key": "sms", "destination": "sms", "recipient": "+1 (202) 555-0123", **text}),
        ("POST", "/v1/reminders", {"key": "mail", "destination": "mail", "recipient": "a@bücher.de", **text}),
        ("POST", "/v1/reminders", {"key": "bad", "destination": "sms", "recipient": "+1 (202) 555", **text}),
    ]
    given = (events.http(method, path, json.dumps(body).encode(), world.now) for method, path, body in requests)
    replies = invoke("api", world, *given)
    assert [reply["statusCode"] for reply in replies] == [201, 201, 200, 201, 201, 422], replies
    shop, _, preview = (json.loads(reply["body"]) for reply in replies[:3])
    assert "2030-12-27T08:00:00Z" in json.dumps(preview), preview  # after Germany's two days of Christmas

    # This process signs with the secret that the arm64 one encrypted.
    world.endpoints[url] = receiver = Endpoint()
    world.remind()
    world.advance(1)
    [request] = receiver.requests
    assert Webhook(shop["secret"]).verify(request.body, request.headers) == request.event
