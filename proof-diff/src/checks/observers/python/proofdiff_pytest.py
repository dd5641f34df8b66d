"""A pytest plugin that counts results by test file.

Reports carry the file's absolute path, since node ids depend on the rootdir and
pytest-xdist's controller sees nothing but reports.
"""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

files: dict[str, dict[str, int]] = {}
unattributed: list[str] = []


def counts_of(path: str) -> dict[str, int]:
    return files.setdefault(path, {"passed": 0, "failed": 0, "skipped": 0})


def path_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def record(report: pytest.TestReport | pytest.CollectReport) -> None:
    path = getattr(report, "proofdiff_path", "")
    if not os.path.isfile(path):
        if report.failed:
            unattributed.append(report.nodeid)
        return
    counts = counts_of(path)
    if report.failed:
        counts["failed"] += 1
    elif report.skipped:
        counts["skipped"] += 1
    elif report.when == "call" and not getattr(report, "proofdiff_borrowed", False):
        counts["passed"] += 1


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, None]:
    outcome = yield
    outcome.get_result().proofdiff_path = path_of(collector)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    outcome = yield
    outcome.get_result().proofdiff_path = path_of(item)
    # A test class that the file only imports is another file's evidence.
    case, module = getattr(item, "cls", None), getattr(item, "module", None)
    if case is not None and module is not None:
        outcome.get_result().proofdiff_borrowed = case.__module__ != module.__name__


def is_ignored(session: pytest.Session, path: Path) -> bool:
    """Whether a conftest.py keeps the file out of the suite, as with `collect_ignore`."""
    config = session.config
    # What testpaths names is entered whatever it is called.
    starts = [config.rootpath, *(config.rootpath / it for it in config.getini("testpaths"))]
    above = {it for start in starts for it in [start, *start.parents]}
    return any(
        session.gethookproxy(it.parent).pytest_ignore_collect(collection_path=it, config=config)
        for it in [path, *path.parents]
        if it not in above
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    # pytest collects a file that it is given even if the suite ignores it.
    if os.environ.get("PROOFDIFF_BATCH") and hasattr(pytest, "version_tuple"):
        args = session.config.args
        args[:] = [it for it in args if not is_ignored(session, Path(it).absolute())]


def pytest_collectreport(report: pytest.CollectReport) -> None:
    record(report)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    record(report)


def pytest_sessionstart(session: pytest.Session) -> None:
    # Any part of a suite would miss pytest-cov's threshold for the whole.
    coverage = session.config.pluginmanager.get_plugin("_cov")
    if coverage is not None and os.environ.get("PROOFDIFF_BATCH"):
        coverage.options.cov_fail_under = 0


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    if hasattr(session.config, "workerinput"):
        return
    finished = exitstatus in (0, 1, 5)
    report = {"files": files, "unattributed": len(unattributed) + (not finished)}
    with open(os.environ["PROOFDIFF_REPORT"], "w", encoding="utf-8") as file:
        json.dump(report, file)
