"""Sees modules being loaded: to name the script's own, and to adapt a standard one without importing it."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from testcommander_runner.note import Note

STANDARD = os.path.dirname(os.__file__) + os.sep
KITS = os.path.dirname(os.path.dirname(__file__))
INSTALLED = ("site-packages", "dist-packages")


def is_installed(path: str) -> bool:
    return any(part in path for part in INSTALLED)


def is_provided(path: str) -> bool:
    return path.startswith((STANDARD, KITS + os.sep)) or is_installed(path)


def file_of(module: object) -> str:
    # Not `getattr`, which would wake a module that loads lazily.
    file = (
        object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, type(sys)) else None
    )
    return file if isinstance(file, str) else ""


def watch(note: Note, adapters: dict[str, Callable[[Any], None]]) -> None:
    """Calls each adapter with the module of that name, now or when it has been imported.

    It watches loaders being made, which adds no frame to the traceback of an import that fails.
    """

    def watch_loaders(kind: Any) -> None:
        initialize = kind.__init__

        def initialize_and_note(loader: Any, *arguments: object, **named: object) -> None:
            initialize(loader, *arguments, **named)
            path = str(loader.path)
            if loader.name in adapters and path.startswith(STANDARD):
                adapt_once_loaded(loader, adapters[loader.name])
            elif loader.name != "__main__" and not is_provided(path) and note.is_ours():
                note.record_module(path)

        kind.__init__ = initialize_and_note

    machinery = sys.modules["_frozen_importlib_external"]
    watch_loaders(machinery.FileLoader)
    watch_loaders(machinery.ExtensionFileLoader)
    for name, adapt in adapters.items():
        if name in sys.modules:
            adapt(sys.modules[name])


def adapt_once_loaded(loader: Any, adapt: Callable[[Any], None]) -> None:
    def load_and_adapt(module: object) -> None:
        del loader.exec_module
        loader.exec_module(module)
        adapt(module)

    loader.exec_module = load_and_adapt
