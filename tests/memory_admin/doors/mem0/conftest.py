import pytest


@pytest.fixture(scope="session")
def connect(mem0, server):
    return lambda key: mem0.MemoryClient(api_key=key, host=f"{server.url}/mem0")


@pytest.fixture(scope="session")
def client(connect, organization_key):
    return connect(organization_key)


@pytest.fixture
def errors(mem0):
    return mem0.exceptions
