"""A small nREPL server for Python. Each session has a thread and globals of its own."""

from __future__ import annotations

import ast
import builtins
import contextlib
import ctypes
import inspect
import io
import platform
import queue
import socketserver
import sys
import threading
import traceback
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TextIO

Message = dict[str, Any]
OPS = "clone close completions describe eval interrupt load-file lookup ls-sessions stdin"


def encode(value: Any) -> bytes:
    if isinstance(value, int):
        return b"i%de" % value
    if isinstance(value, str):
        data = value.encode(errors="replace")
        return b"%d:%s" % (len(data), data)  # The length counts bytes.
    if isinstance(value, list):
        return b"l%se" % b"".join(map(encode, value))
    return b"d%se" % b"".join(encode(key) + encode(value[key]) for key in sorted(value))


def decode(stream: io.BufferedIOBase) -> Any:
    """Reads one value. Gives None for the `e` that ends a list or a dict."""

    def until(end: bytes) -> bytes:
        return b"".join(iter(lambda: stream.read(1) or end, end))

    first = stream.read(1)
    if first == b"e":
        return None
    if first == b"i":
        return int(until(b"e"))
    if first in (b"l", b"d"):
        items = list(iter(lambda: decode(stream), None))
        return items if first == b"l" else dict(zip(items[::2], items[1::2], strict=True))
    if not first.isdigit():
        raise ValueError(f"{first!r} starts no bencode value")
    return stream.read(int(first + until(b":"))).decode()


@dataclass
class Request:
    message: Message
    write: Callable[[bytes], None]
    session: Session

    def text(self, key: str) -> str:
        value = self.message.get(key)
        return value if isinstance(value, str) else ""

    def reply(self, fields: Message) -> None:
        """Every reply repeats the request's id and session."""
        echoed = {key: self.message[key] for key in ("id", "session") if key in self.message}
        self.write(encode(fields | echoed))

    def finish(self, *statuses: str, **fields: Any) -> None:
        self.reply(fields | {"status": ["done", *statuses]})


def current_request() -> Request | None:
    return getattr(threading.current_thread(), "request", None)


class Stream(io.TextIOBase):
    """Stands in for a standard stream, and leads to the client whose code is running."""

    def __init__(self, key: str, terminal: TextIO) -> None:
        self.key, self.terminal = key, terminal

    def write(self, text: str) -> int:
        request = current_request()
        if request is None:
            return self.terminal.write(text)
        if text:
            request.reply({self.key: text})
        return len(text)

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        request = current_request()
        return request.session.read_line(request) if request else ""

    def close(self) -> None:
        """Stays open, since all sessions share it."""


class Session:
    def __init__(self, variables: Message) -> None:
        self.variables = variables
        self.evals: queue.Queue[Request | None] = queue.Queue()
        self.input: queue.Queue[str] = queue.Queue()
        self.unread = ""
        self.running: Request | None = None
        self.lock = threading.Lock()
        self.thread = threading.Thread(target=self.work, daemon=True)

    def submit(self, request: Request | None) -> None:
        """None ends the thread."""
        self.evals.put(request)
        with self.lock:
            if self.thread.ident is None:
                self.thread.start()

    def work(self) -> None:
        for request in iter(self.evals.get, None):
            setattr(self.thread, "request", request)  # noqa: B010
            try:
                try:
                    self.running = request
                    value = repr(self.evaluate(request))
                finally:
                    with self.lock:
                        self.running = None
                request.reply({"value": value})
                request.finish()
            except KeyboardInterrupt:
                request.finish("interrupted")
            except BaseException as error:
                # CIDER goes by the status, Calva by `ex`, and Conjure by `err`.
                request.reply({"err": traceback.format_exc()})
                request.reply({"ex": type(error).__name__, "status": ["eval-error"]})
                request.finish()

    def evaluate(self, request: Request) -> Any:
        """Runs all statements, and gives the value of the last if it is an expression."""
        is_load = request.text("op") == "load-file"
        path = request.text("file-path" if is_load else "file") or "<repl>"
        tree = ast.parse(request.text("file" if is_load else "code"), path)
        if isinstance(line := request.message.get("line"), int):
            ast.increment_lineno(tree, line - 1)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, path, "exec"), self.variables)
        if not isinstance(last, ast.Expr):
            return None
        value = eval(compile(ast.Expression(last.value), path, "eval"), self.variables)
        self.variables["_"] = value
        return value

    def read_line(self, request: Request) -> str:
        while "\n" not in self.unread:
            if self.input.empty():
                request.reply({"status": ["need-input"]})
            text = None
            while text is None:  # In short waits, which can be interrupted.
                with contextlib.suppress(queue.Empty):
                    text = self.input.get(timeout=0.01)
            self.unread += text
            if not text:  # The end of input.
                break
        line, newline, self.unread = self.unread.partition("\n")
        return line + newline

    def interrupt(self, wanted: Any) -> list[str]:
        with self.lock:
            if self.running is None:
                return ["session-idle"]
            if wanted not in (None, self.running.message.get("id")):
                return ["error", "interrupt-id-mismatch"]
            thread = ctypes.c_ulong(self.thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(KeyboardInterrupt))
            return []


SESSIONS: dict[str, Session] = {}


def describe(name: str, value: Any) -> Message:
    info: Message = {"name": name, "doc": inspect.getdoc(value) or ""}
    with contextlib.suppress(TypeError, ValueError):
        info["arglists-str"] = str(inspect.signature(value))
    if code := getattr(value, "__code__", None):
        info |= {"file": code.co_filename, "line": code.co_firstlineno}
    return info


def answer(request: Request) -> None:
    session, session_id = request.session, request.text("session")
    names = vars(builtins) | session.variables
    match request.text("op"):
        case _ if session_id and session_id not in SESSIONS:
            request.finish("error", "unknown-session")
        case "describe":
            versions = {"python": {"version-string": platform.python_version()}}
            request.finish(ops={op: {} for op in OPS.split()}, versions=versions)
        case "clone":
            new_id = str(uuid.uuid4())
            SESSIONS[new_id] = Session(session.variables.copy())
            request.finish(**{"new-session": new_id})
        case "close":
            SESSIONS.pop(session_id, None)
            session.submit(None)
            session.interrupt(None)
            request.finish("session-closed")
        case "ls-sessions":
            request.finish(sessions=list(SESSIONS))
        case "eval" if "code" not in request.message:
            request.finish("error", "no-code")
        case "eval" | "load-file":
            session.submit(request)
            if not session_id:
                session.submit(None)
        case "interrupt":
            request.finish(*session.interrupt(request.message.get("interrupt-id")))
        case "stdin":
            session.input.put(request.text("stdin"))
            request.finish()
        case "completions":
            found = sorted(name for name in names if name.startswith(request.text("prefix")))
            request.finish(completions=[{"candidate": name} for name in found])
        case "lookup" if (name := request.text("sym")) in names:
            request.finish(info=describe(name, names[name]))
        case "lookup":
            request.finish("no-info")
        case op:
            request.finish("error", "unknown-op", op=op)


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        lock = threading.Lock()

        def write(data: bytes) -> None:
            # Sessions share the socket, and outlive it.
            with lock, contextlib.suppress(OSError, ValueError):
                self.wfile.write(data)

        with contextlib.suppress(OSError, TypeError, ValueError):
            while isinstance(message := decode(self.rfile), dict):
                session = SESSIONS.get(str(message.get("session"))) or Session({})
                answer(Request(message, write, session))


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


def main() -> None:
    start = threading.Thread.start

    def start_with_request(self: threading.Thread) -> None:
        """What a thread prints belongs to the eval that started it."""
        setattr(self, "request", current_request())  # noqa: B010
        start(self)

    threading.Thread.start = start_with_request  # type: ignore[method-assign]
    with Server(("127.0.0.1", 0), Connection) as server:
        port = server.server_address[1]
        print(f"nREPL server started on port {port} on host 127.0.0.1", flush=True)
        sys.stdin = sys.stdout = Stream("out", sys.stdout)
        sys.stderr = Stream("err", sys.stderr)
        with contextlib.suppress(KeyboardInterrupt):
            server.serve_forever()


if __name__ == "__main__":
    main()
