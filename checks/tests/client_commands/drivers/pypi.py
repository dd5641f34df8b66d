"""Evaluates code with PyPI's nrepl-python-client: python3 pypi.py PORT CODE"""

import sys
from collections.abc import Iterator
from typing import Any

import nrepl  # type: ignore[import-untyped]

port, code = sys.argv[1:]
connection = nrepl.connect(f"nrepl://127.0.0.1:{port}")


def ask(request: dict[str, str]) -> Iterator[dict[str, Any]]:
    # The library writes keys in the order that it is given them.
    connection.write(dict(sorted(request.items())))
    for reply in connection:
        yield reply
        if reply.get("id") == request["id"] and "done" in reply.get("status", []):
            return
    sys.exit("the replies ended before `done`")


session = next(ask({"id": "1", "op": "clone"}))["new-session"]
for reply in ask({"id": "2", "op": "eval", "code": code, "session": session}):
    sys.stdout.write(reply.get("out", ""))
    sys.stderr.write(reply.get("err", ""))
    if "value" in reply:
        print(reply["value"])
list(ask({"id": "3", "op": "close", "session": session}))
