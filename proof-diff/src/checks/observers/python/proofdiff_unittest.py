"""Runs unittest on each file of a JSON list, and records each test's outcome.

Usage: python3 proofdiff_unittest.py LIST
"""

from __future__ import annotations

import importlib
import json
import sys
import traceback
import unittest
from pathlib import Path
from types import ModuleType
from typing import Any

import proofdiff_lines as lines
import proofdiff_records as records


def message_of(error: BaseException) -> str:
    text = str(error)
    # A doctest's failure begins with where it is.
    _, found, example = text.partition("\nFailed example:\n")
    if found:
        return example.strip().replace("Expected:\n   ", "Expected:").replace("Got:\n   ", "Got:")
    return f"{type(error).__name__}: {text}"


class Result(unittest.TextTestResult):
    """The results of one file."""

    def __init__(self, file: str, module: ModuleType, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.file = file
        self.prefix = f"{module.__name__}."
        # A test case that the file only imports is another file's evidence.
        self.imported = [
            value
            for value in vars(module).values()
            if issubclass(type(value), type) and value.__module__ != module.__name__
        ]
        self.names: dict[str, int] = {}
        self.has_passed = False

    def write(self, test: unittest.TestCase, outcome: str, error: Any = None) -> None:
        with records.Guard():
            name = test.id().removeprefix(self.prefix)
            # A test can fail twice, as in its body and its tearDown, or be listed twice.
            count = self.names[name] = self.names.get(name, 0) + 1
            message = message_of(error[1]) if error else "It passed, but was expected to fail."
            records.test(self.file, name if count == 1 else f"{name} ({count})", outcome, message)

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.has_passed = False
        lines.switch(self.file)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        lines.switch(self.file, failed=not self.has_passed)

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.has_passed = True
        self.write(test, "skipped" if type(test) in self.imported else "passed")

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addFailure(test, err)
        self.write(test, "failed", err)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        self.write(test, "failed", err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err:
            self.write(subtest, "failed", err)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        super().addSkip(test, reason)
        self.write(test, "skipped")

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addExpectedFailure(test, err)
        self.write(test, "skipped")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        super().addUnexpectedSuccess(test)
        self.write(test, "failed")


def forget_namesakes(top: Path) -> None:
    """Unloads the modules of earlier directories that would stand in for those in `top`."""
    for source in [*top.glob("*.py"), *top.glob("*/__init__.py")]:
        name = source.relative_to(top).with_suffix("").parts[0]
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and Path(file).resolve() != source and Path.cwd() in Path(file).resolve().parents:
            for loaded in [it for it in sys.modules if it.split(".")[0] == name]:
                del sys.modules[loaded]


def load(path: Path) -> ModuleType:
    """Imports a file under the name that its packages give it."""
    top = path.parent
    while (top / "__init__.py").is_file() and top != Path.cwd():
        top = top.parent
    parts = path.relative_to(top).with_suffix("").parts
    # `discover -s DIR` lets a test import its neighbours by their bare names.
    sys.path[:] = [str(top), *sys.path, str(path.parent)]
    forget_namesakes(top)
    return importlib.import_module(".".join(parts))


def run(path: Path) -> bool | None:
    """Whether the file's tests succeeded, or None if it has none."""
    print(path, file=sys.stderr)
    file = str(path)
    lines.switch(file)
    try:
        module = load(path)
        suite = unittest.TestLoader().loadTestsFromModule(module)
    except unittest.SkipTest:
        records.test(file, "", "skipped")
        return True
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        records.test(file, "", "failed", message_of(error))
        lines.switch(None, failed=True)
        return False
    with records.Guard():
        lines.add_imports(module)
    if not suite.countTestCases():
        records.write("empty", file=file)
        return None
    runner = unittest.TextTestRunner(
        resultclass=lambda *args, **kwargs: Result(file, module, *args, **kwargs),
        warnings=None if sys.warnoptions else "default",
    )
    result = runner.run(suite)
    if result.shouldStop:
        records.is_broken = True
    return result.wasSuccessful()


def main(listing: str) -> int:
    paths = [Path(name).resolve() for name in json.loads(Path(listing).read_bytes())]
    # Python has put this script's folder first, unless it was told not to.
    search_path = [str(Path.cwd()), *(it for it in sys.path if Path(it) != Path(__file__).parent)]
    del sys.argv[1:]
    records.start("unittest")
    lines.hold()
    outcomes = []
    try:
        for path in paths:
            sys.path[:] = search_path
            outcomes.append(run(path))
    finally:
        lines.release()
        records.end(len(outcomes) == len(paths))
    if False in outcomes:
        return 1
    # As unittest itself does from Python 3.12.
    return 0 if any(outcomes) or records.PARTIAL else 5


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
