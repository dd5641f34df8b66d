"""Starts the observers in every Python process of a check. Any version must be able to parse it."""

import os
import sys

folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [it for it in sys.path if os.path.abspath(it) != folder]

try:
    if sys.hexversion >= 0x03090000 and "proofdiff_startup" not in sys.modules:
        startup = sys.modules["proofdiff_startup"] = type(sys)("proofdiff_startup")
        with open(os.path.join(folder, "proofdiff_startup.py"), "rb") as file:
            exec(compile(file.read(), "<proofdiff_startup>", "exec"), vars(startup))
        startup.start(folder)
    # coverage.py may have started earlier, and its report would fail on this temporary file.
    if "coverage" in sys.modules:
        sys.modules["coverage"].Coverage.current()._collector.data.pop(os.path.realpath(__file__))
except Exception:
    pass

# This file hides any other of its name, which must still run.
this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", this)
