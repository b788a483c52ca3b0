# SPDX-License-Identifier: GPL-2.0-only
"""A plugin for pytest. It gives each test its drivers and modes, and prints TAP.

A test that takes "driver" runs for each driver that declares what @pytest.mark.needs names, and
one that takes "mode" runs in watch mode and under "extmemctl run". "subject" takes both.
"""

import pytest
from drivers import DRIVERS, MODES, Driver
from subject import Subject, declared


class Tap:
    def __init__(self):
        self.count = 0

    def result(self, report):
        self.count += 1
        if report.failed:
            printed = "".join(text for _, text in report.sections)
            print("\n".join(f"# {line}" for line in f"{report.longreprtext}\n{printed}".splitlines()))
        print(f"{'not ok' if report.failed else 'ok'} {self.count} {report.nodeid}",
              *([f"# SKIP {report.longrepr[2]}"] if report.skipped else []), flush=True)

    def pytest_sessionstart(self):
        print("TAP version 13", flush=True)

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.result(report)

    def pytest_collectreport(self, report):
        if report.failed:
            self.result(report)

    def pytest_sessionfinish(self):
        print(f"1..{self.count}", flush=True)


def pytest_addoption(parser):
    parser.addoption("--driver", help="run only the tests of this driver")


@pytest.hookimpl(trylast=True)
def pytest_configure(config):
    config.addinivalue_line("markers", "needs(ability): for the drivers that declare it")
    config.addinivalue_line("markers", "only(condition): for the drivers of which it is true")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.unregister(name="terminalreporter")
        config.pluginmanager.register(Tap())


def suits(test, driver):
    return (all(mark.args[0] in declared(driver) for mark in test.iter_markers("needs")) and
            all(mark.kwargs["condition"](driver) for mark in test.iter_markers("only")))


def pytest_generate_tests(metafunc):
    given = {name.strip() for mark in metafunc.definition.iter_markers("parametrize")
             for name in mark.args[0].split(",")}
    wanted = set(metafunc.fixturenames) - given
    if "driver" in wanted:
        drivers = [driver for driver in DRIVERS.values() if suits(metafunc.definition, driver)]
        metafunc.parametrize("driver", drivers, ids=str)
    if "mode" in wanted:
        metafunc.parametrize("mode", MODES)


def arguments_of(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def driver_of(item):
    """A test that takes no driver is Python's, unless its name or its file's says Node."""
    return str(arguments_of(item).get("driver", "node" if "test_node" in item.nodeid else "python"))


def pytest_collection_modifyitems(config, items):
    def has_its_mode(item):
        given = arguments_of(item)
        if "driver" not in given:
            return True
        # Where no driver suits a test, pytest gives it a placeholder.
        driver = given["driver"]
        return isinstance(driver, Driver) and given.get("mode") not in set(MODES) - set(driver.modes)

    items[:] = [item for item in items
                if has_its_mode(item) and config.option.driver in (None, driver_of(item))]


@pytest.fixture
def subject(driver, mode):
    with Subject(driver, mode) as running:
        yield running
