"""The commands that restore a backup."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from botocore.exceptions import ClientError

from duework.cli import output
from duework.cli.command import DryRun, Service, Yes, command, confirm
from duework.errors import Forbidden
from duework.transport import describe_stack, new_session
from duework_core.domain.times import stamp
from duework_core.models.fields import parse_time

if TYPE_CHECKING:
    from duework_core.store.restores import Restore

app = typer.Typer(help="Put a backup into an empty stack, and then let it run.", no_args_is_help=True)

_ACTIONS = {
    "send": "sent, as the old stack cannot have",
    "resend": "sent, though the old stack may have. Receivers know them by their ids",
    "park": "parked as unknown, since the old stack may have sent them",
    "drop": "ended unsent, as too late or no longer wanted",
    "cancel": "cancelled, as was asked",
    "expire": "expired",
    "skip": "moved on, past the occurrences that the old stack may have sent",
    "catch_up": "caught up, on what fell due after the old stack stopped",
}


def _option(help: str, panel: str) -> Any:
    return typer.Option(help=help, rich_help_panel=panel)


@command(app)
def copy(
    service: Service,
    from_table: Annotated[str | None, _option("The table that the backup was restored into.", "AWS")] = None,
    from_stack: Annotated[str | None, _option("The stack that ran last, for its secrets and erasures.", "AWS")] = None,
    secrets_path: Annotated[str | None, _option("If that stack is gone: /duework/<its name>.", "AWS")] = None,
    erasures_bucket: Annotated[str | None, _option("If that stack is gone: its ArchiveBucket.", "AWS")] = None,
    from_profile: Annotated[str | None, _option("If the backup is in another account.", "AWS")] = None,
    from_region: Annotated[str | None, _option("If the backup is in another region.", "AWS")] = None,
    from_data: Annotated[Path | None, _option("A copy of a --data folder.", "Folders")] = None,
    to_data: Annotated[Path | None, _option("The new folder.", "Folders")] = None,
    erasures_from: Annotated[Path | None, _option("The folder that ran last, for its erasures.", "Folders")] = None,
    ran_until: Annotated[
        str | None, typer.Option(help="The last moment at which the old stack can have sent anything. Default: now.")
    ] = None,
) -> None:
    """Copy a backup into the empty stack that --stack names, or into a new folder. It can be stopped and run again."""
    try:
        until = parse_time(ran_until) if ran_until else None
    except ValueError as error:
        raise ValueError(f"--ran-until {error}.") from None
    of_aws = (from_table, from_stack, secrets_path, erasures_bucket, from_profile, from_region, service.stack)
    if from_data and to_data and not any(of_aws):
        progress = _copy_folder(from_data, to_data, erasures_from, until)
    elif from_table and service.stack and not (from_data or to_data or erasures_from):
        import boto3

        old = boto3.Session(profile_name=from_profile, region_name=from_region)
        if from_stack:
            secrets_path = secrets_path or _secrets_path(from_stack)
            erasures_bucket = erasures_bucket or _archive_bucket(from_stack, old)
        if not (secrets_path and erasures_bucket):
            raise ValueError("Give --from-stack, or if that stack is gone, --secrets-path and --erasures-bucket.")
        progress = _copy_table(old, from_table, secrets_path, erasures_bucket, service.stack, until)
    else:
        raise ValueError("Give --from-table, --from-stack and --stack, or for folders --from-data and --to-data.")
    for restore in progress:
        output.note(f"{restore.row_count:,} rows read.")
    summary = {"rows": restore.row_count, "ran_until": stamp(restore.ran_until)}
    service.show(
        summary,
        lambda _: output.say(
            f"Copied. What was due by {summary['ran_until']} counts as maybe sent. Nothing is sent or expires until "
            "`duework restore finish`, so first have callers repeat what they did after the backup."
        ),
    )


def _secrets_path(stack: str) -> str:
    """Return where a stack keeps its secrets. It may be given by its ARN, which ends in `stack/NAME/ID`."""
    return f"/duework/{stack.split('/')[1] if '/' in stack else stack}"


def _archive_bucket(stack: str, session: Any) -> str:
    try:
        return describe_stack(stack, session)["ArchiveBucket"]
    except Forbidden as error:
        raise ValueError(f"{error.detail}. If it is gone, give --secrets-path and --erasures-bucket instead.") from None


def _copy_table(
    old: Any, table: str, secrets_path: str, bucket: str, stack: str, ran_until: datetime | None
) -> Iterator["Restore"]:
    from duework.restore import copying
    from duework.restore.storage import AwsStorage

    now = partial(datetime.now, UTC)
    if ran_until and ran_until > now():
        raise ValueError(
            f"--ran-until is later than now, {stamp(now())}. Stop the old stack first, and give that time."
        )
    session = new_session()
    outputs = describe_stack(stack, session)
    if outputs.get("Version", "1.0.0").startswith(("1.0.", "1.1.")):
        raise ValueError(f"{stack} runs a release that cannot hold work back for a restore. Deploy this one.")
    if bucket == outputs["ArchiveBucket"]:
        raise ValueError(f"{stack} is the new stack, and has no record of erasures. Copy from the stack that ran last.")
    source = AwsStorage(old, table, secrets_path, bucket)
    target = AwsStorage(session, outputs["TableName"], _secrets_path(stack), outputs["ArchiveBucket"])
    try:
        source.check()
        if not source.secrets():
            output.warn(
                f"Warning: there are no secrets under {secrets_path}. "
                "Run this again with the right --secrets-path, or give each webhook a new secret."
            )
        yield from copying.copy(source, target, ran_until=ran_until, by_default=now(), now=now)
    except ClientError as error:
        raise ValueError(
            f"{str(error).rstrip('.')}. Mend that, and run the same command again: it goes on where it stopped."
        ) from None


def _copy_folder(backup: Path, new: Path, later: Path | None, ran_until: datetime | None) -> Iterator["Restore"]:
    from duework.local.disk import FILE, Disk
    from duework.restore import copying
    from duework.restore.storage import FolderStorage

    folders = list(filter(None, [backup, later, new]))
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise ValueError("--from-data, --to-data and --erasures-from must be different folders.")
    if missing := [folder for folder in folders[:-1] if not (folder / FILE).exists()]:
        raise ValueError(f"{missing[0]} is not a folder of `duework dev --data`: it has no {FILE}.")
    if not later:
        output.warn("Warning: without --erasures-from, whatever was erased after the backup comes back.")
    with ExitStack() as opened:
        *old_disks, new_disk = (opened.enter_context(closing(Disk(folder))) for folder in folders)
        source = FolderStorage(backup, *old_disks)
        target = FolderStorage(new, new_disk)
        # A folder may run on a clock of its own, which only its last write shows.
        clock_at = source.last_written_at or datetime.now(UTC)
        by_default = clock_at if later else max(clock_at, datetime.now(UTC))
        for restore in copying.copy(source, target, ran_until=ran_until, by_default=by_default, now=lambda: clock_at):
            if restore.is_copied:
                target.take_archive_and_clock(source)
            yield restore


@command(app)
def finish(service: Service, dry_run: DryRun = False, yes: Yes = False) -> None:
    """End a restore: mark what the old stack may have sent, expire overdue holds, and start sending."""
    client = service.client
    was_restoring = client.status().restoring
    if was_restoring and not dry_run:
        confirm("Have callers repeated what they did after the backup, and is the old stack stopped?", yes)

    def show(items: list[Any]) -> None:
        for item in items if dry_run else []:
            output.say(f"{item.action:6} {item.kind} {item.key} ({item.destination})")
        for (action, kind), count in Counter((item.action, item.kind) for item in items).items():
            verb = "would be" if dry_run else "is" if count == 1 else "are"
            output.say(f"{count:,} {kind}{'' if count == 1 else 's'} {verb} {_ACTIONS[action]}.")
        if not was_restoring:
            output.say("The stack is not being restored, so there is nothing to finish.")
        else:
            output.say("Nothing was changed." if dry_run else "The restore is finished, and the stack is running.")

    service.show(client.finish_restore(dry_run=dry_run or not was_restoring), show)
