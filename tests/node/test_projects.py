"""The packed client in the projects, tools and frameworks that a Node.js team already has."""

import shutil
from contextlib import closing

import pytest
import urllib3

from duework_core import __version__
from tests.support.gateway import Gateway
from tests.support.manual import examples
from tests.support.node import CLIENT, TOOLS, run, server
from tests.support.template import ROOT

PACKED = ROOT / f"dist/duework-{__version__}.tgz"
SECRET = "whsec_" + "A" * 32
FOR_LAMBDA = ("--bundle", "--platform=node", "--minify")
FORMS = {"cjs": ("--format=cjs",), "mjs": ("--format=esm", "--main-fields=module,main")}


@pytest.fixture
def folder(project, request):
    """An empty folder of the project."""
    (made := project / request.node.name).mkdir()
    return made


def esbuild(source, output, *flags):
    run(TOOLS / ".bin/esbuild", source, f"--outfile={output}", *flags, cwd=source.parent)
    return output


def test_package_passes_publint_and_arethetypeswrong(tmp_path):
    run(TOOLS / ".bin/publint", "--strict", PACKED, cwd=tmp_path)
    run(TOOLS / ".bin/attw", "--no-definitely-typed", PACKED, cwd=tmp_path)


def test_commonjs_project_with_jest(folder):
    (folder / "package.json").write_text("{}")
    shutil.copy(CLIENT / "test/jest.test.cjs", folder / "duework.test.js")
    run(TOOLS / ".bin/jest", cwd=folder, TMPDIR=str(folder))


def test_es_module_project_with_vitest(folder):
    (folder / "package.json").write_text('{"type": "module"}')
    shutil.copy(CLIENT / "test/vitest.test.ts", folder)
    run(TOOLS / ".bin/vitest", "run", cwd=folder)


@pytest.mark.parametrize("form", FORMS)
def test_bundle_signs_with_lambdas_credentials_and_needs_no_other_package(form, folder, tmp_path):
    (folder / "handler.js").write_text(
        'import { Client } from "duework";new Client(process.env.DUEWORK_URL).status().then(console.log);'
    )
    bundle = esbuild(folder / "handler.js", tmp_path / f"index.{form}", *FOR_LAMBDA, *FORMS[form])
    # A loopback URL is left unsigned. So the client gets another, and a stand-in for fetch that prints the signature.
    (tmp_path / "fetch.cjs").write_text('fetch = async (_, sent) => Response.json(sent.headers.get("authorization"));')
    told = run("node", "--require", "./fetch.cjs", bundle, cwd=tmp_path, DUEWORK_URL="https://duework.invalid")
    assert told.startswith("AWS4-HMAC-SHA256 Credential=testing/")


def test_manuals_receivers_take_a_webhook_and_refuse_a_forgery(folder, duework_sandbox):
    codes = examples(ROOT / "docs/reference/typescript.md", "ts")
    for name, mark in (("express", "express()"), ("fetch", "function POST"), ("lambda", "isBase64Encoded")):
        (folder / f"{name}.ts").write_text(next(code for code in codes if mark in code))
    for name in ("express", "fetch"):
        esbuild(folder / f"{name}.ts", folder / f"{name}.js")
    bundle = esbuild(folder / "lambda.ts", folder / "lambda.cjs", *FOR_LAMBDA)
    assert "AWS_ACCESS_KEY_ID" not in bundle.read_text(), "A receiver does not need the AWS SDK"

    client, paths = duework_sandbox.client, ("duework", "fetch", "http-api", "rest-api")
    host = shutil.copy(CLIENT / "test/receivers.js", folder)
    with server(folder, "node", host, DUEWORK_SECRET=SECRET) as (process, url):
        for path in paths:
            client.put_destination(path, url=f"{url}/{path}", secret=SECRET)
            client.put_timer(path, destination=path, delay_seconds=0, payload={"order": f"{path} é"})
            duework_sandbox.advance(1)
            assert [sent.state for sent in client.list_timer_sent(path)] == ["delivered"]
            for forgery in ({"json": {}}, {}):
                assert urllib3.request("POST", f"{url}/{path}", **forgery).status == 401
        process.terminate()
        assert process.stdout.read().splitlines() == [f"{path} é" for path in paths]


@pytest.mark.parametrize("flags", [("--format=esm",), FOR_LAMBDA], ids=["installed", "bundled"])
def test_span_of_opentelemetry_reaches_the_webhook(flags, folder, duework_sandbox):
    shop, by_hand = duework_sandbox.webhook("shop"), f"00-{'1' * 32}-{'2' * 16}-01"
    shutil.copy(CLIENT / "test/traced.ts", folder)
    program = esbuild(folder / "traced.ts", folder / ("traced.cjs" if flags == FOR_LAMBDA else "traced.mjs"), *flags)
    with closing(Gateway(duework_sandbox.url)) as gateway:
        environ = {"DUEWORK_URL": duework_sandbox.url, "GATEWAY_URL": gateway.url, "BY_HAND": by_hand}
        span = run("node", program, cwd=folder, **environ).strip()
    duework_sandbox.advance(1)
    sent = {each.event["data"]["key"]: each.headers.get("traceparent") for each in shop.deliveries}
    assert sent == {"no span": None, "span": span, "by hand": by_hand, "malformed": None, "instrumented": span}
