"""Sees lines run through `sys.monitoring`, from Python 3.12. A line costs once for each test."""

from __future__ import annotations

import sys

import proofdiff_lines as lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

# The ids that are not set aside for debuggers, coverage.py, profilers or optimizers.
TOOL_IDS = (4, 3)


def start() -> None:
    monitoring = vars(sys)["monitoring"]
    events, disable = monitoring.events, monitoring.DISABLE
    tool = next(it for it in TOOL_IDS if monitoring.get_tool(it) is None)
    # By id, since code objects of different files can be equal.
    disabled: dict[int, CodeType] = {}
    # Bound here, as a module's globals are cleared while destructors still run.
    source_of = lines.source_of

    def on_start(code: CodeType, offset: int) -> object:
        try:
            if source_of(code.co_filename):
                monitoring.set_local_events(tool, code, events.LINE)
        except Exception:
            return None
        return disable

    def on_line(code: CodeType, line: int) -> object:
        try:
            source = source_of(code.co_filename)
            if source:
                source.hit(line)
                disabled[id(code)] = code
        except Exception:
            return None
        return disable

    def reset() -> None:
        # `restart_events` would do this to all code, and for every tool.
        while disabled:
            _, code = disabled.popitem()
            monitoring.set_local_events(tool, code, 0)
            monitoring.set_local_events(tool, code, events.LINE)

    monitoring.use_tool_id(tool, "proofdiff")
    monitoring.register_callback(tool, events.PY_START, on_start)
    monitoring.register_callback(tool, events.LINE, on_line)
    monitoring.set_events(tool, events.PY_START)
    lines.on_reset.append(reset)
