"""The name that a message gives a zone never contradicts the zone's offset."""

from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from duework_core.domain.time_patterns import format_time
from duework_core.domain.times import zone, zone_names


@pytest.mark.parametrize(
    ("where", "month", "pattern", "locale", "label"),
    [
        ("Europe/Dublin", 7, "zzzz", "en", "Irish Standard Time"),
        ("Europe/Dublin", 1, "zzzz", "en", "Greenwich Mean Time"),
        ("Europe/Dublin", 7, "long", "en-IE", "IST"),
        ("Europe/Dublin", 7, "full", "de", "Irische Sommerzeit"),
        ("America/New_York", 7, "z", "en", "EDT"),
        ("America/Mexico_City", 7, "zzzz", "en", "Central Standard Time"),
        ("America/Asuncion", 7, "zzzz", "es", "GMT-03:00"),
        ("America/Asuncion", 7, "'zone' vvvv", "en", "zone GMT-03:00"),
        ("Asia/Almaty", 1, "full", "ru", "GMT+05:00"),
        ("Asia/Almaty", 1, "z VV", "en", "GMT+05:00 Asia/Almaty"),
        ("America/Vancouver", 1, "zzzz", "en-CA", "GMT-07:00"),
        ("America/Scoresbysund", 7, "zzzz", "en", "GMT-01:00"),
        ("America/Punta_Arenas", 7, "zzzz", "en", "GMT-03:00"),
    ],
)
def test_label_fits_the_offset(where, month, pattern, locale, label):
    assert format_time(datetime(2027, month, 15, 12, tzinfo=zone(where)), pattern, locale).endswith(label)


@pytest.mark.parametrize(("pattern", "locale"), [("zzzz", "en"), ("z", "en"), ("z", "en-GB"), ("zzzz", "de")])
def test_one_label_stands_for_one_offset(pattern, locale):
    random = Random(0)
    first_with = {}
    for name in [*sorted(zone_names()), *["Africa/Casablanca", "America/Vancouver"] * 30]:
        start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=random.randrange(730))
        for local in (at.astimezone(zone(name)) for at in (start, start + timedelta(days=182))):
            label = format_time(local, pattern, locale)
            assert first_with.setdefault(label, local).utcoffset() == local.utcoffset(), label
