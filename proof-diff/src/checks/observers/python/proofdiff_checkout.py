"""Makes a temporary checkout import its own code, and records what was really loaded.

The installed packages are the real tree's, and an editable install among them leads back there.
"""

from __future__ import annotations

import os
import sys
from _frozen_importlib_external import PathFinder, spec_from_file_location
from os.path import dirname, isdir, isfile, realpath

import proofdiff_records as records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

STANDARD_LIBRARY = dirname(realpath(os.__file__))


def is_below(folder: str, path: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


class Redirector:
    def __init__(self, original: str) -> None:
        self.original = original

    def moved(self, path: str, source: str, target: str) -> str | None:
        """Where the project's file or folder in one tree is in the other."""
        path = realpath(path)
        if not is_below(source, path) or is_below(STANDARD_LIBRARY, path):
            return None
        rest = path[len(source) :]
        return None if is_installed(rest) else target + rest

    def in_checkout(self, path: str) -> str | None:
        if is_below(records.ROOT, realpath(path)):
            return None
        return self.moved(path, self.original, records.ROOT)

    def with_checkout(self, folders: Sequence[str]) -> list[str]:
        """The real tree's folders stay, behind the checkout's, for metadata such as `.egg-info`."""
        pairs = [(self.in_checkout(it), it) for it in folders]
        return [it for own, real in pairs for it in ([own, real] if own and isdir(own) else [real])]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders = [it for it in sys.meta_path if it is not self and hasattr(it, "find_spec")]
        # Those ahead have been asked, and may be asking this one.
        ahead = sys.meta_path.index(self) if self in sys.meta_path else 0
        specs = (it.find_spec(name, path, target) for it in finders[ahead:])
        spec = next(filter(None, specs), None)
        if spec is None:
            return self.find_generated(name, path or [])
        if not (spec.has_location and spec.origin and (own := self.in_checkout(spec.origin))):
            return spec
        if isfile(own):
            return spec_from_file_location(name, own)
        if self.is_ignored(spec.origin):
            return spec
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    def find_generated(self, name: str, folders: Sequence[str]) -> ModuleSpec | None:
        """What installing has built, such as `_version.py`, is only in the real tree."""
        real = [self.moved(it, records.ROOT, self.original) for it in folders]
        spec = PathFinder.find_spec(name, [it for it in real if it])
        return spec if spec and spec.origin and self.is_ignored(spec.origin) else None

    def is_ignored(self, path: str) -> bool:
        import subprocess

        command = ["git", "-C", self.original, "check-ignore", "--quiet", realpath(path)]
        try:
            return subprocess.run(command, capture_output=True).returncode == 0
        except OSError:
            return False


seen: set[str] = set()


def record(filename: object) -> None:
    if isinstance(filename, str) and filename not in seen:
        seen.add(filename)
        path = realpath(filename)
        is_standard = is_below(STANDARD_LIBRARY, path) and not is_installed(path)
        if isfile(path) and not is_standard:
            records.write("loaded", files=[path])


def on_audit(event: str, args: tuple[Any, ...]) -> None:
    """Unlike `sys.modules`, this has scripts, and modules that failed to load or were unloaded."""
    if event in ("exec", "import"):
        with records.Guard():
            # Only an extension module's import names a file.
            record(args[1] if event == "import" else getattr(args[0], "co_filename", None))


def start(original: str) -> None:
    # Caches would be written beside the installed packages.
    sys.dont_write_bytecode = True
    for name, module in list(sys.modules.items()):
        if name != "sitecustomize":
            record(getattr(module, "__file__", None))
    sys.addaudithook(on_audit)
    redirector = Redirector(original)
    sys.path[:] = redirector.with_checkout(sys.path)
    sys.meta_path.insert(0, redirector)
