"""The examples of the latest release's manual run against today's code, with the listed upgrade steps applied."""

import pytest

from tests.integration.test_docs import check_python
from tests.long.test_commands_of_the_manual import check_commands
from tests.support import breaks, releases
from tests.support.manual import examples_in
from tests.support.releases import LATEST


def pages_with(language):
    """Return the pages that have an example to run, as parameters."""
    paths = [path for path in releases.pages(LATEST) if examples_in(releases.text(LATEST, path), language)]
    return pytest.mark.parametrize("page", paths, indirect=True)


@pytest.fixture
def page(request, tmp_path_factory):
    page = tmp_path_factory.mktemp("manual") / request.param.rpartition("/")[2]
    page.write_text(breaks.upgraded(releases.text(LATEST, request.param)))
    return page


@pages_with("python")
def test_python_runs(page, duework_sandbox, monkeypatch):
    check_python(page, duework_sandbox, monkeypatch)


@pages_with("sh")
def test_commands_run(page, duework_sandbox, tmp_path, monkeypatch):
    check_commands(page, duework_sandbox, tmp_path, monkeypatch)
