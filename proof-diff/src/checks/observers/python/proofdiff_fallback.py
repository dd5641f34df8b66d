"""Sees lines run before Python 3.12.

A trace function slows down all code, and a thread can have only one, which coverage.py may need.
So a watched file is instrumented as it is imported, in memory. Only one that is run in another way,
such as a script, is traced. If that is not possible either, its evidence is withdrawn.
"""

from __future__ import annotations

import atexit
import sys
from _frozen_importlib_external import SourceFileLoader

import proofdiff_lines as lines
import proofdiff_records as records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

# Stands for the `Hits` in compiled code, which can hold only constants.
PLACEHOLDER = frozenset(["proofdiff hits"])


class Hits(dict[int, None]):
    """Instrumented code looks up each line here before it runs it."""

    def __init__(self, source: lines.Source) -> None:
        self.source = source

    def __missing__(self, line: int) -> None:
        try:
            self.source.hit(line)
            self[line] = None
        except Exception:
            pass

    def __hash__(self) -> int:  # type: ignore[override]
        # A code object's hash includes its constants'.
        return id(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # The code is being sent elsewhere, as by cloudpickle, where it will run unseen.
        from collections import defaultdict

        self.source.withdraw()
        return defaultdict, (int,)


HITS = {source: Hits(source) for source in lines.SOURCES.values()}
instrumented: list[CodeType] = []
traced: set[lines.Source] = set()


def bind(code: CodeType, hits: Hits, filename: str) -> CodeType:
    def constant(value: object) -> object:
        if isinstance(value, type(code)):
            return bind(value, hits, filename)
        return hits if isinstance(value, frozenset) and value == PLACEHOLDER else value

    return code.replace(co_consts=tuple(map(constant, code.co_consts)), co_filename=filename)


def load(source: lines.Source, code: CodeType, filename: str) -> CodeType:
    instrumented.append(bind(code, HITS[source], filename))
    return instrumented[-1]


def compile_source(source: lines.Source, rewrite: Callable[[Any], None] | None = None) -> Any:
    from proofdiff_instrument import compile_both

    return compile_both(records.read(source.path), source.describe(), PLACEHOLDER, rewrite)


def hook_imports() -> None:
    get_plain_code = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        code = get_plain_code(self, fullname)
        try:
            if code and (source := lines.source_of(code.co_filename)):
                plain, changed = source.cached("code", lambda: compile_source(source))
                # They differ if another tool rewrites the file too.
                if changed and plain == code:
                    return load(source, changed, code.co_filename)
        except Exception:
            pass
        return code

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def hook_pytest(rewriter: Any) -> None:
    """pytest compiles tests and plugins itself. Instrumented code comes as if from its cache."""
    read_cache = rewriter._read_pyc

    def read(path: object, *args: object, **kwargs: object) -> Any:
        filename = str(path)
        try:
            if source := lines.source_of(filename):
                hook = next(it for it in sys.meta_path if type(it).__module__ == rewriter.__name__)
                details = records.read(source.path), filename, vars(hook)["config"]
                _, code = compile_source(source, lambda it: rewriter.rewrite_asserts(it, *details))
                if code:
                    return load(source, code, filename)
        except Exception:
            pass
        return read_cache(path, *args, **kwargs)

    rewriter._read_pyc = read


def on_audit(event: str, args: tuple[Any, ...]) -> None:
    if event == "exec":
        try:
            source = lines.source_of(args[0].co_filename)
            if source and not any(it is args[0] for it in instrumented):
                start_tracing(source)
        except Exception:
            pass


def start_tracing(source: lines.Source) -> None:
    import threading

    if not traced and sys.gettrace() is None and threading.active_count() == 1:
        threading.settrace(trace)
        sys.settrace(trace)
        atexit.register(check_tracing)
    traced.add(source)
    check_tracing()


def trace(frame: FrameType, event: str, arg: object) -> Any:
    try:
        source = lines.source_of(frame.f_code.co_filename)
        if source is None or source not in traced:
            return None
        if event == "line":
            HITS[source][frame.f_lineno]
    except Exception:
        return None
    return trace


def check_tracing() -> None:
    if sys.gettrace() is not trace:
        for source in traced:
            source.withdraw()


def reset() -> None:
    check_tracing()
    for hits in HITS.values():
        hits.clear()


def start() -> None:
    hook_imports()
    sys.addaudithook(on_audit)
    lines.on_reset.append(reset)
