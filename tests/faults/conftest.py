import pytest

from tests.faults.forking import ForkedServer


@pytest.fixture(scope="package")
def embedded(tmp_path_factory):
    with ForkedServer(tmp_path_factory.mktemp("embedded")) as server:
        yield server
