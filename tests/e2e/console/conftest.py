import pytest

from tests.scenarios.browser import chromium, open_page
from tests.scenarios.console import console

__all__ = ["console"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, console):
    with open_page(browser) as opened:
        yield opened
