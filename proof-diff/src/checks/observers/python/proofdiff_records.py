"""The settings that proofdiff gives, and the records that it gets back.

`json` is not imported, as that would slow down the start of every Python process.
"""

from __future__ import annotations

import os
from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Set by a runner's main process, so that a runner which a test starts knows to keep quiet.
RUNNER_VARIABLE = "PROOFDIFF_PYTHON_RUNNER"
MESSAGE_LINES = 5
MESSAGE_WIDTH = 300


class System:
    """The real functions. Tests replace them in `os`, and pyfakefs in every module's globals."""

    open, close, read, write = os.open, os.close, os.read, os.write
    stat, fstat, replace, unlink, getpid = os.stat, os.fstat, os.replace, os.unlink, os.getpid


def read(path: str) -> bytes:
    file = System.open(path, os.O_RDONLY)
    try:
        return System.read(file, System.fstat(file).st_size)
    finally:
        System.close(file)


def append(path: str, data: bytes) -> None:
    """Appends in one step. No file is kept open, since tests count and close descriptors."""
    file = System.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        System.write(file, data)
    finally:
        System.close(file)


class JsonOptions:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def decode(data: bytes) -> Any:
    options: Any = JsonOptions
    return make_scanner(options)(data.decode().strip(), 0)[0]


def encode(value: object) -> str:
    if isinstance(value, str):
        # Half a surrogate pair is not valid in JSON.
        return encode_basestring_ascii(value.encode(errors="backslashreplace").decode())
    if isinstance(value, dict):
        return "{" + ",".join(f"{encode(str(k))}:{encode(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(encode, value)) + "]"
    return "null" if value is None else str(value).lower()


SETTINGS = decode(read(os.environ["PROOFDIFF_SETTINGS"]))
ROOT: str = SETTINGS["root"]
FOLDER: str = SETTINGS["records"]
WATCHED: list[str] = SETTINGS["watched"]
PARTIAL: bool = SETTINGS["partial"]
ORIGINAL: str | None = SETTINGS["original"]
TOKEN = os.urandom(4).hex()

# Whether a record was lost, after which the run can't be called complete.
is_broken = False


def write_to(path: str, kind: str, **fields: object) -> None:
    append(path, (encode({"kind": kind, **fields}) + "\n").encode())


def write(kind: str, **fields: object) -> None:
    with Guard():
        write_to(f"{FOLDER}/python-{System.getpid()}-{TOKEN}.jsonl", kind, **fields)


class Guard:
    """Keeps an observer's own error from reaching the tests."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        global is_broken
        is_broken = is_broken or error is not None
        return isinstance(error, Exception)


def is_under_runner() -> bool:
    return os.environ.get(RUNNER_VARIABLE) == FOLDER


def start(runner: str) -> None:
    os.environ[RUNNER_VARIABLE] = FOLDER
    write("start", runner=runner)


def end(complete: bool) -> None:
    os.environ.pop(RUNNER_VARIABLE, None)
    write("end", complete=complete and not is_broken)


def test(file: str, name: str, outcome: str, message: str = "") -> None:
    # A parameter may be a path, and the name must be the same in every checkout.
    name = name.replace(ROOT, ".")
    details = {"message": shorten(message)} if outcome == "failed" else {}
    write("test", file=file, name=name, outcome=outcome, **details)


def shorten(message: str) -> str:
    import re

    lines = re.sub(r"\x1b\[[0-9;]*m", "", message).splitlines()
    return "\n".join([it.rstrip()[:MESSAGE_WIDTH] for it in lines if it.strip()][:MESSAGE_LINES])
