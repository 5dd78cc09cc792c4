"""Bookings that move, overbooked pools and dry runs on the command line."""

import json

import pytest


@pytest.fixture
def booked(cli):
    cli("destinations put shop --channel eventbridge")
    for name in ("am", "pm"):
        cli(f"pools put {name} --capacity 2")
    cli("reservations create b --to shop --item am=2 --notify-on changed --notify-on released")
    cli("reservations confirm b")


def test_booking_moves_and_its_pool_is_deleted_only_when_that_is_meant(cli, booked):
    assert cli("reservations update b --item pm=2").stdout == "b: confirmed\npm=2\n"
    cli("pools delete am")
    assert "pool_in_use" in cli("pools delete pm", 1).output
    cli("pools delete pm --forget-bookings")


@pytest.mark.parametrize(
    "line", ["pools put am --capacity 1", "pools adjust am --key van --by -1", "import {} --as pools"]
)
def test_pool_is_overbooked_only_on_request_and_says_so(cli, booked, tmp_path, line):
    (file := tmp_path / "slots.csv").write_text("name,capacity\nam,1\n")
    assert "over_committed" in cli(line.format(file), 1).output
    cli(f"{line.format(file)} --allow-overbooked")
    for shown in ("get am", "list"):
        assert "am: OVERBOOKED by 1, 0 held, 2 confirmed, of 1" in cli(f"pools {shown}").stdout


def test_dry_run_prints_the_services_effects_and_changes_nothing(cli, booked):
    cli("reservations create h --to shop --item pm=1")
    for name in "tp":
        cli(f"timers put {name} --to shop --in 2h")
    for id in "rp":
        cli(f"rules put {id} --to shop --cron '0 9 * * *'")
    cli("timers put beat --to shop --in 2h --restart")
    cli("timers pause p")
    cli("rules pause p")

    def stored():
        return [cli(f"{kind} list --json").stdout for kind in ("timers", "rules", "reservations", "pools")]

    before = stored()
    for line in (
        *("timers put t --to shop --in 3h --subject s", "timers move t --by 1h", "timers pause t", "timers resume p"),
        *("timers put beat --to shop --in 2h --restart", "timers cancel t", "rules pause r", "rules resume p"),
        *("reservations cancel h", "reservations release b", "reservations update b --item pm=1"),
    ):
        effects = json.loads(cli(f"{line} --dry-run --json").stdout)["effects"]
        result = cli(f"{line} --dry-run")
        assert result.stdout.endswith("\n".join([*effects, "This was a dry run. Nothing was changed.\n"])), line
        assert "Changed" not in result.stderr and (effects or line.startswith(("rules", "timers put beat")))
    assert stored() == before
