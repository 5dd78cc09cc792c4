"""The steps of docs/operating/restore.md. They use the two stacks of the deploy rehearsal, since a deploy is slow."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from unittest import mock

import pytest
from typer.testing import CliRunner

from duework import Conflict
from duework.cli import app
from duework.local import resources
from duework.local.receiver import Receiver
from duework.restore.rows import is_rebuilt
from duework.restore.storage import PAGE_ROWS
from tests.deploy.stacks import NAME, eventually
from tests.formats.record import SECRET
from tests.support.manual import examples
from tests.support.template import ROOT

NEW, BACKUP = "duework-prod", "duework-backup"
# By the start of each key: all that the stored format has and that a restore must copy, but for purge markers.
KINDS = {
    *("reminder main", "reminder content", "reservation main", "rule main", "rule revision", "rule skip"),
    *("timer main", "timer change", "calendar main", "calendar form", "pool main", "pool adjustment"),
    *("replay replay", "audit audit", "lanes _all", "lanes shop", "many purge"),
}


def now():
    return datetime.now(UTC)


def rehearse(stack, old, old_outputs, old_ids, old_secret):
    """Restore a backup of the stack that `old` calls into the empty one that `stack` has found last."""
    aws, dynamodb = stack.aws, stack.aws.client("dynamodb")
    with closing(Receiver(now)) as shop, closing(Receiver(now)) as careful:
        shop.secret, careful.secret = old_secret, SECRET
        _leave_work(old, shop)
        dynamodb.restore_table_to_point_in_time(
            SourceTableName=old_outputs["TableName"], TargetTableName=BACKUP, UseLatestRestorableTime=True
        )
        old.erase_subject("sam")
        eventually(lambda: shop.events, 60)
        for name in ("Api", "Reconcile", "Deliver", "Purge"):
            function = old_ids[f"{name}Function"]
            aws.client("lambda").put_function_concurrency(FunctionName=function, ReservedConcurrentExecutions=0)
        _add_rows_of_releases(aws, careful.url)
        backup = _rows(dynamodb, BACKUP)
        assert {" ".join(re.split("[# ]", part)[0] for part in key) for key in backup} >= KINDS

        new, environ = stack.client("operator", "new-operator"), _as_restorer(stack, old_outputs)
        flags = ["--from-table", BACKUP, "--from-stack", NAME, "--stack", NEW]
        command = [sys.executable, "-m", "duework", "restore", "copy", *flags]
        with subprocess.Popen(command, env=environ, stderr=subprocess.PIPE, text=True) as first:
            line = first.stderr.readline()
            first.kill()
        assert (line, first.returncode) == (f"{PAGE_ROWS:,} rows read.\n", -signal.SIGKILL), line
        with pytest.raises(Conflict, match="copy_unfinished"):
            new.finish_restore()
        second = subprocess.run(command, env=environ, capture_output=True, text=True)
        assert second.stderr.startswith(f"{2 * PAGE_ROWS:,} rows read.") and "Copied." in second.stdout, second.stderr

        copied = _rows(dynamodb, stack.outputs["TableName"])
        lasting = {key for key, row in backup.items() if not is_rebuilt(row) and "ttl" not in row}
        assert lasting <= copied.keys() and "private" in str(backup) and "private" not in str(copied)
        new.create_reminder("repeated", destination="shop", delay_seconds=0)
        assert new.confirm_reservation("paid").state == "confirmed" and new.check_pool("dock").agrees
        assert "RESTORING" in _run(new, "status") and "resend reminder repeated" in _run(
            new, "restore finish --dry-run"
        )
        assert [each.event["type"] for each in shop.deliveries] == ["reservation.cancelled"]  # from the old stack

        assert "The restore is finished" in _run(new, "restore finish --yes")
        new.retry_reminder("unknown", allow_duplicate=True)  # release 1.0 stored it, and its destination's secret
        eventually(lambda: careful.events and "repeated" in {event["data"]["key"] for event in shop.events}, 90)
        assert new.get_reminder("repeated").possible_duplicate


def _leave_work(old, shop):
    """Add the kinds of row that neither the rehearsal nor a release's snapshot has."""
    old.put_destination("shop", url=shop.url)
    old.put_pool("dock", capacity=1)
    old.adjust_pool("dock", key="more", by=1)
    old.create_reservation("paid", destination="shop", hold_seconds=7200, items=[{"pool": "dock", "quantity": 1}])
    old.create_reservation("erased", destination="shop", hold_seconds=7200, subject="sam", payload={"private": 1})
    for zone in ("UTC", "Europe/Berlin"):
        old.put_calendar("office", timezone=zone)
    old.replay_reminders("shop", key="nothing", until=now() - timedelta(days=1))


def _add_rows_of_releases(aws, url):
    """Add each row of the snapshots whose key is free, and enough audit entries for the copy to need three pages."""
    dynamodb, rows = aws.client("dynamodb"), {}
    for path in sorted((ROOT / "tests/formats").glob("v*.json"), reverse=True):
        snapshot = json.loads(path.read_text())
        rows |= {_key(row): row for table, row in snapshot["items"] if table == resources.STACK}
        for name, value in (each for each in snapshot["secrets"] if "/secrets/" in each[0]):
            aws.client("ssm").put_parameter(Name=name.replace(resources.STACK, NAME), Value=value, Type="SecureString")
    entry = next(row for (pk, sk), row in rows.items() if sk.startswith("audit#") and "ttl" not in row)
    rows |= {_key(row): row for row in (entry | {"sk": {"S": f"audit#0#{n}"}} for n in range(2 * PAGE_ROWS))}
    taken = _rows(dynamodb, BACKUP)
    local = {"u": {"S": url}}  # in place of the snapshots' example hosts
    puts = (
        {"PutRequest": {"Item": row | local if "u" in row else row}} for key, row in rows.items() if key not in taken
    )
    while batch := list(islice(puts, 25)):
        dynamodb.batch_write_item(RequestItems={BACKUP: batch})


def _as_restorer(stack, old_outputs):
    """Return the environment of a user who has only the manual's policy."""
    names = {"OLD": NAME, "OLD_BUCKET": old_outputs["ArchiveBucket"], "BACKUP": BACKUP, "NEW": NEW}
    names |= {"NEW_TABLE": stack.outputs["TableName"], "NEW_BUCKET": stack.outputs["ArchiveBucket"]}
    [policy] = examples(ROOT / "docs/operating/restore.md", "json")
    policy = json.loads(re.sub(r"\b[A-Z_]{3,}\b", lambda found: names[found[0]], policy))
    for statement in policy["Statement"]:
        if statement["Action"] == "ssm:GetParametersByPath":  # ministack judges this action against no resource
            statement["Resource"] = "*"
    arn = stack.aws.client("iam").create_policy(PolicyName="restore", PolicyDocument=json.dumps(policy))["Policy"][
        "Arn"
    ]
    id, secret = stack.user("restorer", arn)
    return os.environ | {"AWS_ACCESS_KEY_ID": id, "AWS_SECRET_ACCESS_KEY": secret}


def _run(client, line):
    with mock.patch("duework.cli.command.Client", return_value=client):  # loopback is otherwise unsigned
        result = CliRunner().invoke(app, f"{line} --url {resources.NOWHERE}")
    assert result.exit_code == 0, result.output
    return result.output


def _key(row):
    return row["pk"]["S"], row["sk"]["S"]


def _rows(dynamodb, table):
    return {_key(row): row for row in dynamodb.get_paginator("scan").paginate(TableName=table).search("Items[]")}
