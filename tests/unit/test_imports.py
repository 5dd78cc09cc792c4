import subprocess
import sys

import pytest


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
        ("import duework_core.api.app", {"cronsim", "holidays", "dateutil.rrule", "tzlocal"}),
    ],
)
def test_start_loads_only_what_it_needs(code, banned):
    assert not loaded_by(code) & (banned | {"babel", "icalendar", "email_validator", "h11", "phonenumbers"})
