"""What runs as Python starts.

Tests start processes too, and may check how long those take or what they import. So the modules
that are loaded here import next to nothing that Python has not loaded already.
"""

from __future__ import annotations

import os
import sys
from _frozen_importlib import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any


class Importer:
    """Loads the observers under names like `<proofdiff_lines>`, which coverage.py leaves out."""

    def __init__(self, folder: str) -> None:
        self.sources = {}
        for name in os.listdir(folder):
            if name.startswith("proofdiff_") and name.endswith(".py"):
                with open(os.path.join(folder, name), "rb") as file:
                    self.sources[name[:-3]] = file.read()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.startswith("_pytest."):
            add_plugin(sys.modules.get("_pytest.config"))
        loader: Any = self
        return ModuleSpec(name, loader) if name in self.sources else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        exec(compile(self.sources[name], f"<{name}>", "exec"), vars(module))

    def invalidate_caches(self) -> None:
        pass


def add_plugin(config: Any) -> None:
    plugins = getattr(config, "default_plugins", None)
    if plugins and "proofdiff_pytest" not in plugins and "proofdiff_lines" in sys.modules:
        config.default_plugins = (*plugins, "proofdiff_pytest")


def start(folder: str) -> None:
    sys.meta_path.insert(0, Importer(folder))
    import proofdiff_lines as lines
    import proofdiff_records as records

    if records.ORIGINAL:
        import proofdiff_checkout

        proofdiff_checkout.start(records.ORIGINAL)
    if not lines.SOURCES:
        return
    try:
        if sys.version_info >= (3, 12):
            from proofdiff_monitoring import start as watch
        else:
            from proofdiff_fallback import start as watch
        watch()
    except Exception:
        for source in lines.SOURCES.values():
            source.withdraw()
