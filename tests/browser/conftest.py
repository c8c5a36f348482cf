import os

import pytest

from browser import driver


@pytest.fixture(scope="session")
def chromium():
    if not driver.CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    with driver.chromium() as browser:
        yield browser


def pytest_collection_modifyitems(config, items):
    """With --site, the tests that take a `host` run there. Without it, the site's own do not."""
    site = config.getoption("site")

    def belongs(item):
        if item.get_closest_marker("server_only" if site else "site_only"):
            return False
        return not site or "host" in item.fixturenames or item.get_closest_marker("site_only")

    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = filter(belongs, items)


@pytest.fixture(scope="session")
def host(pytestconfig):
    """What starts the dashboard, given the options that ``serve`` and ``site`` share."""
    return driver.site if pytestconfig.getoption("site") else driver.server


@pytest.fixture(scope="session")
def address(chromium, host):
    with host() as (address, _):
        yield address


@pytest.fixture
def visitor(chromium, address):
    """A fresh tab. The test fails if the page logs an error or reaches for the internet."""
    visitor = driver.Visitor(chromium, address)
    yield visitor
    visitor.page.close()
    assert visitor.faults == []


@pytest.fixture
def phone(chromium, address):
    """A tab on a touch screen 390 px wide, which lacks what an iPhone lacked before iOS 17.4."""
    phone = driver.Visitor(chromium, address, (390, 664), touch=True)
    phone.page.add_init_script("delete Element.prototype.checkVisibility; delete Map.groupBy")
    yield phone
    phone.page.close()
    assert phone.faults == []
