import pytest

from duework.cli.zone_labels import _OTHER_PLACES, iana_name


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Eastern Time - US & Canada", "America/New_York"),
        ("(GMT-08:00) Pacific Time (US & Canada)", "America/Los_Angeles"),
        ("Central Time \u2013 US and Canada", "America/Chicago"),
        ("mountain time", "America/Denver"),
        ("Atlantic Time (Canada)", "America/Halifax"),
        ("Arizona", "America/Phoenix"),
        ("Buenos Aires", "America/Argentina/Buenos_Aires"),
        ("UK, Ireland, Lisbon Time", "Europe/London"),
        ("Central European Time", "Europe/Warsaw"),
        ("(UTC+01:00) Amsterdam, Berlin, Bern", "Europe/Amsterdam"),
        ("(GMT+02:00) Berlin", "Europe/Berlin"),
        ("(UTC-07:00) La Paz, Mazatlan", "America/Mazatlan"),
        *((label, None) for label in ("(GMT+10:00) Eastern Time", "(GMT-04:00) San Juan")),
        ("europe/berlin", "Europe/Berlin"),
        *((label, None) for label in ("CST", "West", "Central Time - Mexico", "Eastern Time - Australia", "")),
    ],
)
def test_label_gives_its_zone_or_none(label, name):
    assert iana_name(label) == name


def test_every_other_place_has_its_zone():
    assert [name for name, places in _OTHER_PLACES.items() if iana_name(places) != name] == []
