"""The manual's CDK example, as a CommonJS project that has installed the packed client and unpacked the package."""

import json
import os
import re
import shutil
import subprocess

from duework_core import __version__
from tests.support.node import CLIENT, run
from tests.support.template import ROOT

MODULES = CLIENT / "node_modules"


class CdkApp:
    def __init__(self, folder, package):
        self.folder, self.assembly = folder, folder / "cdk.out"
        (folder / "package.json").write_text("{}")
        run("tar", "-xzf", package, cwd=folder)
        packed = ROOT / f"dist/duework-{__version__}.tgz"
        run("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", packed, cwd=folder)
        self.installed_with_client = {path.name for path in (folder / "node_modules").iterdir()}
        for name in {"aws-cdk-lib", "constructs"} - self.installed_with_client:  # linked, since CDK is slow to unpack
            (folder / "node_modules" / name).symlink_to(MODULES / name)
        (folder / "bin").mkdir()
        (folder / "bin/node").symlink_to(shutil.which("node"))

        [example] = re.findall(r"(?s)```ts\n(.*?)```", (ROOT / "docs/operating/cdk.md").read_text())
        (folder / "app.ts").write_text(example)
        shutil.copy(CLIENT / "test/cdk.test.mts", folder)
        types = ("--types", "node", "--typeRoots", MODULES / "@types", "--skipLibCheck")
        options = ("--strict", "--module", "nodenext", "--target", "es2022", *types)
        self.node(MODULES / "typescript/bin/tsc", *options, "app.ts", "cdk.test.mts")
        self.cdk("synth", "--app", "node app.js")
        [self.nested] = self.assembly.glob("*.nested.template.json")

    def node(self, *arguments, endpoint="http://127.0.0.1:0"):
        """Run with only Node.js on PATH. No port can be 0, so unless it is told where, it reaches nothing."""
        environ = os.environ | {"PATH": str(self.folder / "bin"), "HOME": str(self.folder)}
        environ["AWS_ENDPOINT_URL"] = endpoint
        environ |= {"CDK_DISABLE_CLI_TELEMETRY": "true", "CDK_DISABLE_VERSION_CHECK": "true"}
        done = subprocess.run(["node", *arguments], cwd=self.folder, env=environ, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
        return done.stdout

    def cdk(self, *arguments, **where):
        self.node(MODULES / "aws-cdk/bin/cdk", *arguments, "--no-notices", **where)

    def read(self, name):
        return json.loads((self.assembly / name).read_text())
