"""A pytest plugin that records each test's outcome, and says which test the lines run for.

Under pytest-xdist the controller sees nothing but reports, so the workers add what it needs.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import proofdiff_lines as lines
import proofdiff_records as records
import pytest

Wrapper = Generator[None, Any, None]

# Set during a run, in which any other run is one that a test has started.
is_running = False

if "proofdiff_fallback" in sys.modules:
    with records.Guard():
        sys.modules["proofdiff_fallback"].hook_pytest(sys.modules["_pytest.assertion.rewrite"])


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_parse(pluginmanager: pytest.PytestPluginManager) -> Wrapper:
    run = None
    with records.Guard():
        is_worker = "PYTEST_XDIST_WORKER" in os.environ and lines.test_file is None
        if not is_running and (is_worker or not records.is_under_runner()):
            run = Run(is_main=not records.is_under_runner())
            pluginmanager.register(run, "proofdiff-run")
            if run.results:
                pluginmanager.register(run.results, "proofdiff-results")
    outcome = yield
    if run and outcome.excinfo:
        run.finish(outcome.excinfo[1])


def path_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def message_of(report: Any) -> str:
    text = str(report.longreprtext)
    crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", None)
    if crash:
        return str(crash)
    if errors := re.findall(r"^E {1,3}(.*)", text, re.MULTILINE):
        # A syntax error comes after the code that it quotes.
        is_quote = errors[0].lstrip().startswith("File ")
        return "\n".join(errors[-1:] + errors[:-1] if is_quote else errors)
    # A doctest's failure follows the numbered lines that lead up to it.
    example = re.search(r".*^(?:\d{3,}|\?\?\?) (>>> .*)", text, re.MULTILINE | re.DOTALL)
    return re.sub(r"(?m)^(Expected|Got):\n\s*", r"\1: ", example[1]) if example else text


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


class Run:
    """The part for each process that collects and runs tests."""

    def __init__(self, is_main: bool) -> None:
        global is_running
        is_running = True
        self.results = Results() if is_main else None
        self.real_paths: dict[str, str] = {}
        self.collected: set[str] = set()
        # Of the current test; None while it has neither passed nor failed.
        self.failed: bool | None = None
        lines.hold()

    def finish(self, error: BaseException | None) -> None:
        global is_running
        is_running = False
        with records.Guard():
            lines.release()
        if self.results:
            with records.Guard():
                self.results.finish(error)

    def file_of(self, node: Any) -> str:
        path = path_of(node)
        if path not in self.real_paths:
            self.real_paths[path] = os.path.realpath(path)
        return self.real_paths[path]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self) -> Wrapper:
        outcome = yield
        self.finish(outcome.excinfo[1] if outcome.excinfo else None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        # pytest collects a file that it is given even if the suite ignores it.
        if records.PARTIAL and hasattr(pytest, "version_tuple"):
            with records.Guard():
                args = session.config.args
                args[:] = [it for it in args if not is_ignored(session, Path(it).absolute())]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        file = None
        with records.Guard():
            file = self.file_of(collector) if os.path.isfile(path_of(collector)) else None
            # --doctest-modules imports every source, which makes none of them a test file.
            is_test_file = not type(collector).__name__.startswith(("Doctest", "Package"))
            lines.switch(file if is_test_file else None)
        outcome = yield
        with records.Guard():
            report = None if outcome.excinfo else outcome.get_result()
            if report and report.passed and is_test_file and isinstance(collector, pytest.Module):
                lines.add_imports(collector.obj)
            lines.switch(None, failed=not (report and report.passed))
            if file and report:
                report.proofdiff_file = file
                if report.passed and is_test_file and isinstance(collector, pytest.File):
                    self.collected.add(file)
                elif not report.passed:
                    self.collected.discard(file)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        with records.Guard():
            self.collected.discard(self.file_of(item))

    def pytest_collection_finish(self) -> None:
        # Every worker collects the same.
        if self.results or os.environ.get("PYTEST_XDIST_WORKER") == "gw0":
            for file in sorted(self.collected):
                records.write("empty", file=file)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        with records.Guard():
            self.failed = None
            lines.switch(self.file_of(item))
        yield
        with records.Guard():
            lines.switch(None, failed=self.failed is not False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Wrapper:
        outcome = yield
        with records.Guard():
            report = outcome.get_result()
            report.proofdiff_file = self.file_of(item)
            # A test class that the file only imports is another file's evidence.
            case, module = getattr(item, "cls", None), getattr(item, "module", None)
            if case is not None and module is not None:
                report.proofdiff_imported = case.__module__ != module.__name__

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or (report.skipped and hasattr(report, "wasxfail")):
            self.failed = True
        elif report.passed and report.when == "call" and self.failed is None:
            self.failed = False


class Results:
    """The part for the main process, which gets every report."""

    def __init__(self) -> None:
        self.session: pytest.Session | None = None
        # Of the tests that have begun. A failure is written at once, in case the process dies.
        self.outcomes: dict[str, str] = {}
        self.files: dict[str, str] = {}
        self.finished = 0
        self.failures = 0
        self.is_complete = False
        records.start("pytest")

    def finish(self, error: BaseException | None) -> None:
        if conftest := type(error).__name__ == "ConftestImportFailure" and vars(error):
            cause = conftest.get("cause") or conftest["excinfo"][1]
            message = f"{type(cause).__name__}: {cause}"
            records.test(os.path.realpath(conftest["path"]), "", "failed", message)
        elif error:
            records.write("error", message=records.shorten(f"{type(error).__name__}: {error}"))
        records.end(self.is_complete and not error)

    def write(self, report: Any, outcome: str, suffix: str = "") -> None:
        relative, _, name = report.nodeid.partition("::")
        file = getattr(report, "proofdiff_file", None) or self.files.get(relative)
        if file is None and self.session:
            # The report of a worker's crash is made by the controller.
            path = os.path.join(path_of(self.session), relative)
            file = os.path.realpath(path) if os.path.isfile(path) else None
        message = message_of(report) if outcome == "failed" else ""
        if file:
            self.files[relative] = file
            records.test(file, name + suffix, outcome, message)
        elif outcome == "failed":
            records.write("error", message=records.shorten(message))

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.session = session
        # Any part of a suite would miss pytest-cov's threshold for the whole.
        coverage = session.config.pluginmanager.get_plugin("_cov")
        if coverage is not None and records.PARTIAL:
            with records.Guard():
                coverage.options.cov_fail_under = 0

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.failures += report.failed
        if not report.passed:
            with records.Guard():
                self.write(report, report.outcome)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        self.failures += report.failed
        with records.Guard():
            if hasattr(report, "_sub_test_description"):
                # Named apart, so that an old failure in one doesn't hide a new one in another.
                if report.failed:
                    self.outcomes[report.nodeid] = "subtest failed"
                    self.write(report, "failed", f" {report._sub_test_description()}")
            else:
                self.add_phase(report)

    def add_phase(self, report: Any) -> None:
        known = self.outcomes.get(report.nodeid)
        if report.failed and known != "failed":
            if known != "subtest failed" or "failed subtest" not in report.longreprtext:
                # A failing teardown is another failure than the test's own.
                self.write(report, "failed", " (teardown)" if report.when == "teardown" else "")
            self.outcomes[report.nodeid] = "failed"
        elif report.failed:
            self.write(report, "failed", f" ({report.when})")
        elif known is None and report.skipped:
            self.outcomes[report.nodeid] = "skipped"
        elif known is None and report.passed and report.when == "call":
            is_imported = getattr(report, "proofdiff_imported", False)
            self.outcomes[report.nodeid] = "skipped" if is_imported else "passed"
        # The report of a crash has no phase, and none follows it.
        if report.when not in ("setup", "call") and (
            outcome := self.outcomes.pop(report.nodeid, "")
        ):
            self.finished += 1
            if outcome in ("passed", "skipped"):
                self.write(report, outcome)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        with records.Guard():
            records.write("error", message=records.shorten(excinfo.exconly()))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        with records.Guard():
            if records.PARTIAL and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
                session.exitstatus = pytest.ExitCode.OK
            self.is_complete = (
                session.exitstatus in (0, 1, 5)
                and not (session.shouldstop or session.shouldfail)
                and self.finished >= session.testscollected
            )
            if session.testsfailed > self.failures:
                records.write("error", message=plugin_failure(session))


def plugin_failure(session: pytest.Session) -> str:
    coverage: Any = session.config.pluginmanager.get_plugin("_cov")
    total = getattr(coverage, "cov_total", None)
    if total is not None and total < (required := coverage.options.cov_fail_under or 0):
        return f"Coverage is {total:.2f}%, and {required}% is required."
    return "A pytest plugin failed the run."
