"""Times a script's imports, so that the commander can say when `preload` would help."""

from __future__ import annotations

import _thread
import sys
import time

from testcommander_runner.loading import STANDARD, file_of, is_installed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from testcommander_runner.note import Note

WORTH_NOTING_NS = 5_000_000


def watch(note: Note) -> None:
    """A package is charged for all that it imports. A module of the user's is charged only for the rest.

    It watches the lock that is held around each import, which adds no frame to a traceback.
    """
    lock: Any = sys.modules["_frozen_importlib"]._ModuleLockManager
    acquire, release, main_thread = lock.__enter__, lock.__exit__, _thread.get_ident()
    # For each import that is under way: when it began, and the charges for those that it has made.
    stack: list[tuple[int, list[tuple[str, int]]]] = []

    def begin(manager: Any) -> None:
        acquire(manager)
        if _thread.get_ident() == main_thread:
            stack.append((time.monotonic_ns(), []))

    def end(manager: Any, *details: object) -> None:
        release(manager, *details)
        if _thread.get_ident() != main_thread or not stack:
            return
        began, inner = stack.pop()
        elapsed = time.monotonic_ns() - began
        if elapsed < WORTH_NOTING_NS:
            return
        charges = charges_for(manager._name, elapsed, inner)
        if stack:
            stack[-1][1].extend(charges)
        elif note.is_ours():
            for name, nanoseconds in charges:
                if name:
                    note.record_import(name, nanoseconds)

    lock.__enter__, lock.__exit__ = begin, end


def charges_for(name: str, elapsed: int, inner: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Standard modules get no name, since those that open a script are imported ahead without being asked."""
    file = file_of(sys.modules.get(name))
    if is_installed(file):
        return [(name, elapsed)]
    is_standard = not file or file.startswith(STANDARD)
    return [*inner, ("" if is_standard else name, elapsed - sum(nanoseconds for _, nanoseconds in inner))]
