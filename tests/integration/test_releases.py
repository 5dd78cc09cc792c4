"""A program that follows the latest release's manual keeps working, except as tests/support/breaks.py lists.

The examples of that manual run in tests/long/test_released_manual.py.
"""

import json
import os
import subprocess
import sys

import pytest

from duework_core.api.app import get_openapi
from tests.support import breaks, contract, releases, template
from tests.support.breaks import BREAKS, Changed, Rewritten
from tests.support.releases import LATEST


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The contract of the latest release, whose own code prints its OpenAPI document."""
    folder = releases.unpack(LATEST, tmp_path_factory.mktemp("release"), "layers/core", "scripts/openapi.py")
    environ = os.environ | {"PYTHONPATH": str(folder / "layers/core")}
    document = json.loads(subprocess.check_output([sys.executable, folder / "scripts/openapi.py"], env=environ))
    assert document["info"]["version"].startswith(f"{LATEST}.")
    return contract.of_api(document) | contract.of_template(releases.template_of(LATEST))


def test_contract_is_broken_exactly_where_a_break_is_listed(released):
    found = contract.breaks(released, contract.of_api(get_openapi()) | contract.of_template(template.source()))
    listed = breaks.of_kind(Changed)
    unlisted = [name for name in found if not any(each.covers(name) for each in listed)]
    assert not unlisted, "Mend these, or list them in tests/support/breaks.py:\n" + "\n".join(unlisted)
    assert [each for each in listed if not any(map(each.covers, found))] == []


def test_each_break_has_its_upgrade_step_in_the_changelog():
    since_release, heading, _ = (template.ROOT / "CHANGELOG.md").read_text().partition(f"\n## {LATEST}.")
    rows = [line for line in since_release.splitlines() if line.startswith("| ")]
    assert heading
    assert [each for each in BREAKS if not any(each.changelog and each.changelog in row for row in rows)] == []


def test_rewritten_text_is_in_the_released_manual():
    for each in breaks.of_kind(Rewritten):
        assert any(each.old in releases.text(LATEST, page) for page in releases.pages(LATEST)), each


def test_each_kind_of_break_is_noticed(released):
    create = "POST /v1/reminders takes body"
    changes = {
        f"{create}.key as string": {"maxLength": 255},
        f"{create}.subject": {"required": True},
        f"{create}.colour": {"in": f"{create} as object", "required": True},
        "GET /v1/reminders takes ?limit": {"default": 1},
        "GET /v1/status": {"id": "other"},
        "GET /v1/status gives 200 body.paused": {"required": False},
        "GET /v1/status gives 200 body.paused as null": {},
        "stack takes Workers": {"minimum": 3},
        "stack takes LogDays": {"enum": [30]},
    }
    for name, change in changes.items():
        assert contract.breaks(released, released | {name: released.get(name, {}) | change}) == [name]
    for gone in ("output TableName", f"{create}.payload", "webhook reminder.due gives body.data.key"):
        assert contract.breaks(released, {name: each for name, each in released.items() if name != gone}) == [gone]


def test_missing_history_fails_with_its_remedy(monkeypatch):
    monkeypatch.setitem(releases.COMMITS, "0.1", "0" * 40)
    with pytest.raises(AssertionError, match="git fetch --unshallow"):
        releases.template_of("0.1")
