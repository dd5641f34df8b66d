"""Which lines of the watched files ran, and for which test file.

A runner's lines are held until the test's outcome is known. Any other process writes each line at
once, since it may be killed or leave through `os._exit`.
"""

from __future__ import annotations

import marshal
import os
import sys

import proofdiff_records as records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Tells a child process which test file started it.
TEST_VARIABLE = "PROOFDIFF_PYTHON_TEST"

# For what the processes share that is not a record.
SHARED = f"{records.FOLDER}-python"

test_file = os.environ.get(TEST_VARIABLE) if records.is_under_runner() else None
is_holding = False
# Called between tests, to have lines reported again that have been reported once.
on_reset: list[Callable[[], None]] = []


def exists(path: str) -> bool:
    try:
        records.System.stat(path)
    except OSError:
        return False
    return True


class Source:
    """A watched file. All processes share its records, so that any of them can withdraw them."""

    def __init__(self, index: int, path: str) -> None:
        self.path = path
        self.record_file = f"{records.FOLDER}/python-source-{index}.jsonl"
        self.stem = f"{SHARED}/{index}"
        self.held: set[int] = set()
        self.written: dict[tuple[str | None, bool | None], set[int]] = {}
        self.statements: dict[int, int] | None = None
        # The lines outside of functions, and those of them that have run in this process.
        self.top_level: set[int] = set()
        self.imported: set[int] = set()

    def cached(self, name: str, build: Callable[[], object]) -> Any:
        """Builds a value once for all processes."""
        path = f"{self.stem}.{name}.{sys.implementation.cache_tag}.{sys.flags.optimize}"
        if exists(path):
            return marshal.loads(records.read(path))
        value: Any = build()
        draft = f"{path}.{records.System.getpid()}.{id(value)}"
        records.append(draft, marshal.dumps(value))
        records.System.replace(draft, path)
        return value

    def describe(self) -> dict[int, int]:
        """Records what can run. Maps each line of a statement to the statement's first."""

        def build() -> object:
            from proofdiff_statements import statements

            found, top_level = statements(records.read(self.path))
            continued = {line: first for line, first in found.items() if line != first}
            executable = sorted(set(found.values()))
            self.write(executable=executable, continued=continued, ran=[], test=None)
            return found, top_level

        if self.statements is None:
            try:
                self.statements, self.top_level = self.cached("statements", build)
            except Exception:
                self.statements = {}
                self.withdraw()
        return self.statements or {}

    def hit(self, line: int) -> None:
        if is_holding:
            self.held.add(line)
            return
        try:
            self.write_at_once(line)
        except Exception:
            self.withdraw()

    def write_at_once(self, line: int) -> None:
        first = self.describe().get(line)
        if first is None:
            return
        # A test file may start the same program hundreds of times.
        shared, prefix = f"{self.stem}.written", f"{records.encode(test_file)} "
        written = self.written.get((test_file, None))
        if written is None:
            entries = records.read(shared).decode().split("\n")[:-1] if exists(shared) else []
            written = {int(it[len(prefix) :]) for it in entries if it.startswith(prefix)}
            self.written[test_file, None] = written
        if first not in written:
            written.add(first)
            self.write(ran=[first], test=test_file)
            records.append(shared, f"{prefix}{first}\n".encode())

    def flush(self, failed: bool) -> None:
        # Other threads may be adding lines.
        held = [self.held.pop() for _ in range(len(self.held))]
        statements = self.describe()
        written = self.written.setdefault((test_file, failed), set())
        ran = {statements[it] for it in held if it in statements}
        # A module is imported once, but on behalf of every test that goes on to use it.
        self.imported |= ran & self.top_level
        if new := (ran | self.imported) - written:
            written |= new
            self.write(ran=sorted(new), test=test_file, failed=failed)

    def write(self, **fields: object) -> None:
        records.write_to(self.record_file, "lines", source=self.path, **fields)
        # Checked afterwards, so that it holds in whichever order two processes get here.
        if exists(f"{self.stem}.withdrawn"):
            self.withdraw()

    def withdraw(self) -> None:
        """Leaves no evidence for this file, because some of its lines may have run unseen."""
        try:
            records.append(f"{self.stem}.withdrawn", b"")
            records.System.unlink(self.record_file)
        except OSError:
            pass


def identity(path: str) -> tuple[int, int] | None:
    try:
        status = records.System.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


SOURCES = {
    key: Source(index, path)
    for index, path in enumerate(records.WATCHED)
    if path.endswith(".py") and (key := identity(path))
}
by_name: dict[str, Source | None] = {}


def source_of(filename: str) -> Source | None:
    """The watched file that a code object's file name leads to, through any links."""
    if filename not in by_name:
        key = identity(filename)
        by_name[filename] = SOURCES.get(key) if key else None
    return by_name[filename]


def add_imports(test_module: Any) -> None:
    """Counts the top level of the files that a test file imports, even if another was first."""
    if not any(source.imported for source in SOURCES.values()):
        return
    import re

    modules: list[Any] = [it for it in vars(test_module).values() if type(it) is type(sys)]
    text = records.read(test_module.__file__).decode(errors="replace")
    for name in re.findall(r"^(?:from|import) (\w[\w.]*)", text, re.MULTILINE):
        parts = name.split(".")
        modules += [sys.modules.get(".".join(parts[: end + 1])) for end in range(len(parts))]
    for module in modules:
        # Reading from a lazy module, whose type is another, would load it.
        if type(module) is type(sys) and (source := source_of(vars(module).get("__file__") or "")):
            source.held |= source.imported


def hold() -> None:
    """Called as a runner starts."""
    global is_holding
    is_holding = True
    for source in SOURCES.values():
        source.describe()


def release() -> None:
    """Called as a runner ends."""
    global is_holding
    is_holding = False
    switch(None)


def switch(file: str | None, failed: bool = False) -> None:
    """Writes the lines so far, as `failed` if their test didn't pass. The next are `file`'s."""
    global test_file
    for source in SOURCES.values():
        try:
            if source.held:
                source.flush(failed)
        except Exception:
            source.withdraw()
    test_file = file
    if file:
        os.environ[TEST_VARIABLE] = file
    else:
        os.environ.pop(TEST_VARIABLE, None)
    for reset in on_reset:
        reset()


def after_fork() -> None:
    global is_holding
    is_holding = False
    for source in SOURCES.values():
        source.held.clear()


if SOURCES:
    os.makedirs(SHARED, exist_ok=True)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=after_fork)
