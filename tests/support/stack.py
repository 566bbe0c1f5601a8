"""The two stacks that the tests run on. It is a plugin because Django reads its settings before any conftest."""

import os

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--stack", choices=["embedded", "production"], default="embedded", help="SQLite, or PostgreSQL with Redis"
    )
    parser.addoption("--chaos-runs", type=int, default=12, help="how many runs the drill in test_chaos.py makes")
    parser.addoption("--chaos-seed", type=int, default=1, help="the seed of its faults")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    os.environ["TEST_STACK"] = early_config.known_args_namespace.stack


def pytest_report_header(config):
    return f"stack: {config.option.stack}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skip fails in CI. {report.longrepr[2]}"
    return report
