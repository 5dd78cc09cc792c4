"""Backing up a world's folder, and restoring that backup into a new world."""

import sqlite3
from contextlib import closing

from typer.testing import CliRunner

from duework.cli import app
from duework.local.disk import FILE


def back_up(disk, folder):
    """Copy the folder of a running world, as a snapshot of its file system would."""
    folder.mkdir()
    with closing(sqlite3.connect(folder / FILE)) as copy:
        disk._db.backup(copy)
    return folder


def copy_folder(backup, new, *flags, code=0):
    line = ["restore", "copy", "--from-data", backup, "--to-data", new, *flags]
    result = CliRunner().invoke(app, list(map(str, line)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def finish(world, **body):
    """Finish a restore page by page, and return the action for each key."""
    actions, cursor = {}, None
    while True:
        page = world.post("/v1/restore/finish", cursor=cursor, **body)
        for item in page["items"]:  # a rule can have several
            actions[item["key"]] = f"{actions.get(item['key'], '')} {item['action']}".strip()
        if not (cursor := page["next_cursor"]):
            return actions
