"""Opt-outs, receipts and shadow runs on the command line."""

import pytest

from duework.errors import BatchError

PHONE, MAIL = "+447700900123", "pat@example.com"


def test_opt_out_is_added_looked_up_and_removed(cli):
    cli("destinations put sms --channel sms")
    assert "Opted out of sms at 2026-10-24" in cli("opt-outs add '07700 900123' --country gb --to sms").stdout
    assert cli(f"opt-outs remove {PHONE}").stdout == "Opted out only of sms.\n"
    assert (
        cli(f"opt-outs remove {PHONE} --to sms").stdout == cli(f"opt-outs check {PHONE}").stdout == "Not opted out.\n"
    )
    cli("opt-outs add '07700 900123'", 2)
    cli(f"opt-outs add {PHONE} --country UK", 2)


@pytest.mark.parametrize(
    ("data", "flags", "expected"),
    [
        (f"# from support\n{PHONE}\n\n Pat <{MAIL}>\n{PHONE}\n".encode(), "", [PHONE, MAIL]),
        (b"\xef\xbb\xbfPhone 1\r\n'07700 900123\r\n", "--country GB", [PHONE]),
        ("Name;Mobil;Am\nMüller, P;07700900123;24.10.2026\nB;;\n".encode("cp1252"), "--country GB", [PHONE]),
        (f"Name\tEmail\nPat\t{MAIL}\n".encode("utf-16"), "", [MAIL]),
        (
            f"Export\nFrom,To,Mail\n+12025550143,{PHONE},{MAIL}\n".encode(),
            "--column to --column Mail",
            [PHONE, MAIL],
        ),
        (b"user-7\nuser-8\n", "--to shop", ["user-7", "user-8"]),
    ],
)
def test_list_is_loaded_as_it_was_saved(cli, duework_sandbox, tmp_path, data, flags, expected):
    duework_sandbox.webhook("shop")
    (file := tmp_path / "list").write_bytes(data)
    assert cli(f"opt-outs load {file} {flags}").stdout == f"Opted out: {len(expected)}. Not loaded: 0.\n"
    assert all(duework_sandbox.client.check_opt_out(each, destination="shop").opted_out for each in expected)


def test_bad_lines_are_named_and_stop_no_other(cli, tmp_path):
    cli("destinations put sms --channel sms")
    (file := tmp_path / "list").write_text(f"07700 900124\n4.47701E+11\n{MAIL}\n{PHONE}\n")
    for flags, lines in (("", 2), ("--to sms", 3)):
        told = cli(f"opt-outs load {file} {flags}", 2)
        assert [line[:6] for line in told.stderr.splitlines()] == [f"Line {n + 1}" for n in range(lines)]
        assert told.stdout == f"Opted out: {4 - lines}. Not loaded: {lines}.\n"


@pytest.mark.parametrize("data", [f"From,To\n+12025550143,{PHONE}\n".encode(), b"a,b\nc,d\n", b"PK\3\4\0", b""])
def test_file_with_no_clear_column_loads_nothing(cli, duework_sandbox, tmp_path, data):
    (file := tmp_path / "list").write_bytes(data)
    cli(f"opt-outs load {file}", 2)
    assert not duework_sandbox.client.check_opt_out(PHONE).opted_out


def test_batch_of_any_length_names_no_recipient_in_its_error(duework_sandbox):
    recipients = [*(f"p{n}@example.com" for n in range(100)), "+44 12"]
    with pytest.raises(BatchError, match="first is at index 100: 422") as raised:
        duework_sandbox.client.add_opt_outs({"recipient": each} for each in recipients)
    assert [each.status for each in raised.value.results] == [200] * 100 + [422]


def test_shadow_is_plain_to_see_until_it_is_switched_off(cli, duework_sandbox):
    cli("destinations put sms --channel sms --shadow --shadow-except +447700900999")
    cli(f"reminders create k --to sms --in 1m --recipient {PHONE} --text 'See you'")
    for line in ("destinations put sms --channel sms", "destinations get sms", "destinations list", "status", "why k"):
        assert "in shadow" in cli(line).output.lower(), line
    duework_sandbox.advance(61)
    for line in ("why k", "destinations history sms", "destinations history sms --csv"):
        assert f"To {PHONE}: See you" in cli(line).stdout, line
    cli("destinations put sms --channel sms --no-shadow --shadow-except ''")
    assert "in shadow" not in cli("status").stdout.lower()
    assert duework_sandbox.client.get_destination("sms").shadow_except == []
