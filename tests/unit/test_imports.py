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
        ("import duework, duework.cli", {"pynamodb", "moto", "aws_lambda_powertools"}),
        ("from duework_core.domain import content, cron, outcomes, recurrence", {"botocore", "pynamodb"}),
        ("from duework_core import deliver, purge, reconcile; import duework_core.api.app", {"duework", "moto"}),
    ],
)
def test_imports_run_one_way(code, banned):
    assert not loaded_by(code) & banned
