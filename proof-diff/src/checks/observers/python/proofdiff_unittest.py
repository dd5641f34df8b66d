"""Runs unittest on each file of a JSON list and counts the results by file.

Usage: python3 proofdiff_unittest.py LIST REPORT
"""

from __future__ import annotations

import importlib
import json
import sys
import traceback
import unittest
from pathlib import Path
from types import ModuleType
from typing import Any, cast


class Result(unittest.TextTestResult):
    successes: list[unittest.TestCase]

    def startTestRun(self) -> None:
        self.successes = []

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.successes.append(test)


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


def run(path: Path) -> dict[str, int]:
    print(path, file=sys.stderr)
    try:
        module = load(path)
        suite = unittest.TestLoader().loadTestsFromModule(module)
    except unittest.SkipTest:
        return {"passed": 0, "failed": 0, "skipped": 1}
    except (Exception, SystemExit):
        traceback.print_exc()
        return {"passed": 0, "failed": 1, "skipped": 0}
    result = unittest.TextTestRunner(resultclass=cast(Any, Result)).run(suite)
    assert isinstance(result, Result)
    # A test case that the file only imports is another file's evidence.
    imported = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ != module.__name__
    ]
    return {
        "passed": sum(type(test) not in imported for test in result.successes),
        "failed": len(result.failures) + len(result.errors) + len(result.unexpectedSuccesses),
        "skipped": len(result.skipped) + len(result.expectedFailures),
    }


def main(listing: str, report: str) -> int:
    paths = [Path(name).resolve() for name in json.loads(Path(listing).read_bytes())]
    search_path = [str(Path.cwd()), *sys.path[1:]]
    del sys.argv[1:]
    files = {}
    for path in paths:
        sys.path[:] = search_path
        files[str(path)] = run(path)
    Path(report).write_text(json.dumps({"files": files, "unattributed": 0}), encoding="utf-8")
    if any(counts["failed"] for counts in files.values()):
        return 1
    # As unittest itself does from Python 3.12.
    return 0 if any(any(counts.values()) for counts in files.values()) else 5


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
