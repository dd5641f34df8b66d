"""Evaluates code with PyPI's nrepl-python-client: python3 pypi.py PORT CODE"""

import signal
import sys
from collections.abc import Iterator
from typing import Any

import nrepl  # type: ignore[import-untyped]

# The library hangs on some replies, and has no timeout.
signal.alarm(30)
port, code = sys.argv[1:]
connection = nrepl.connect(f"nrepl://127.0.0.1:{port}")


def ask(request: dict[str, str]) -> Iterator[dict[str, Any]]:
    # The library writes keys in the order that it is given them.
    connection.write(dict(sorted(request.items())))
    for reply in connection:
        if reply.get("id") == request["id"]:
            yield reply
            if "done" in reply.get("status", []):
                return
    sys.exit("the replies ended before `done`")


cloned = list(ask({"id": "1", "op": "clone"}))
session = next(reply["new-session"] for reply in cloned if "new-session" in reply)
replies = ask({"id": "2", "op": "eval", "code": code, "session": session})
for count, reply in enumerate(replies):
    sys.stdout.write(reply.get("out", ""))
    sys.stderr.write(reply.get("err", ""))
    if "value" in reply:
        print(reply["value"])
    status = reply.get("status", [])
    if "error" in status:
        print(*status, file=sys.stderr)
    if "need-input" in status:
        line = sys.stdin.readline()
        connection.write(
            {"id": f"in-{count}", "op": "stdin", "session": session, "stdin": line}
        )
list(ask({"id": "3", "op": "close", "session": session}))
