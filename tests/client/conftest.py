import pytest

from secondlook import Gate


@pytest.fixture
def gate(desk):
    return Gate(desk.url, desk.token, desk.agent)
