"""`make arm64-test` installs SAM CLI, an arm64 Python and qemu under .tools."""

import pytest

from tests.deploy.conftest import sam  # noqa: F401


@pytest.fixture(scope="session")
def build(sam, tmp_path_factory):  # noqa: F811
    """Built as it ships, for arm64."""
    folder = tmp_path_factory.mktemp("build")
    sam("build", "--build-dir", folder)
    return folder
