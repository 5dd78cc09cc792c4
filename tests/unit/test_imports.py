import subprocess
import sys

import pytest

from duework_core.api import app, route_table


def loaded_by(code):
    script = f"{code}; import sys; print(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, text=True).stdout.split()
    )


@pytest.mark.parametrize(
    ("code", "banned"),
    [
        ("import duework, duework.cli", {"boto3", "pynamodb", "moto", "aws_lambda_powertools"}),
        ("import duework.__main__", {"boto3", "pydantic"}),
        (
            "from duework_core.duties import deliver, purge, reconcile",
            {"pydantic", "cronsim", "holidays", "dateutil.rrule"},
        ),
        ("from duework_core.api import app; app.load_routes()", {"cronsim", "holidays", "dateutil.rrule", "tzlocal"}),
        (
            "from duework_core.api import app; app.load_routes('/v1/reminders')",
            {f"duework_core.models.{noun}" for noun in ("timers", "rules", "reservations")},
        ),
    ],
)
def test_start_loads_only_what_it_needs(code, banned):
    assert not loaded_by(code) & (banned | {"babel", "icalendar", "email_validator", "h11", "phonenumbers"})


def test_each_route_is_loaded_by_its_own_path():
    for route in route_table.all_routes(app.app):
        module = route.func.__module__.removeprefix("duework_core.api.")
        assert module == "app" or route.path.split("/")[2] in app.MODULES[module], route.path
