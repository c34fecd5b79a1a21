"""Ends a forked interpreter, doing all that a script can observe and skipping the rest.

Taking the preloaded modules apart would cost several times as much as the whole step.
"""

from __future__ import annotations

import _thread
import atexit
import gc
import io
import os
import sys

from testcommander_runner import loading, preload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def leave(status: int, preloaded: preload.Preloaded) -> None:
    """Follows `Py_FinalizeEx`. Returns instead, at any point, if only the interpreter can do the rest."""
    if _thread._count() == 0 and not sys.flags.inspect:
        run_exit_handlers()
        try:  # noqa: SIM105 (contextlib is slow to import)
            exit_if_finished(status, preloaded)
        except Exception:
            pass  # The interpreter meets the same trouble, and reports it in its own way.
    own = own_modules(preloaded.files)
    if own is None or sys.flags.inspect:
        gc.unfreeze()
    else:
        last = sys.modules["testcommander_runner.last"] = type(sys)("testcommander_runner.last")
        vars(last)["unfreezer"] = Unfreezer(users_namespaces(own))


class Unfreezer:
    """Lets the interpreter collect the preloaded objects only if they hold one that has something to finish.

    That collection is nine tenths of a full exit. This object is in the last module, so it is destroyed
    when the interpreter has let go of all the others, and is about to collect them.
    """

    def __init__(self, namespaces: Collection[int]) -> None:
        self.namespaces = namespaces

    def __del__(self) -> None:
        gc.collect()
        # The frames of a thread that never ended keep the script's names, as they do in a cold start.
        is_held = not _thread._count() and any(id(held) in self.namespaces for held in gc.get_objects())
        if is_held or has_unfinished_objects():
            gc.unfreeze()


def users_namespaces(modules: list[str]) -> set[int]:
    files = {name: loading.file_of(sys.modules[name]) for name in modules}
    users = [name for name, file in files.items() if file and preload.is_foreign(file)]
    return {id(vars(sys.modules[name])) for name in ["__main__", *users] if name in sys.modules}


def run_exit_handlers() -> None:
    try:
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
    except BaseException:
        pass  # Before 3.10 a handler's exception is printed and raised too. It never changes the status.


def exit_if_finished(status: int, preloaded: preload.Preloaded) -> None:
    own = own_modules(preloaded.files)
    if own is None or _thread._count():
        return
    files = {name: loading.file_of(sys.modules[name]) for name in own}
    # C code has buffers and exit handlers of its own, and only ctypes can call the `exit` that runs them.
    ctypes = sys.modules.get("ctypes")
    if preload.has_foreign_code(files.values()) or (preloaded.has_foreign_code and not ctypes):
        return
    if any(map(has_users_destructor, set(map(type, gc.get_objects())))):
        return
    if finalize(["__main__", "__mp_main__", *own], users_namespaces(own)):
        if ctypes:
            ctypes.PyDLL(None).exit(status)
        os._exit(status)


def own_modules(preloaded: Collection[str]) -> list[str] | None:
    """Those that the script imported, or None if it has reloaded or removed one that was there.

    Looks only at the newest, since touching an object from before the fork copies its page.
    """
    names = []
    for name in reversed(sys.modules):
        if name in preloaded:
            break
        names.append(name)
    return names[::-1] if len(names) + len(preloaded) == len(sys.modules) else None


def has_users_destructor(kind: type) -> bool:
    """Such code could tell that the interpreter is still whole, as imports would still work."""
    code = getattr(getattr(kind, "__del__", None), "__code__", None)
    return code is not None and not loading.is_provided(code.co_filename)


def finalize(modules: list[str], namespaces: Collection[int]) -> bool:
    """Lets go of what the script made, in Python's order. Says whether nothing is left to clean up."""
    flush_streams()
    # This also orders the objects so that the next collection closes a file's layers from the outside.
    gc.collect()
    for name in ("last_exc", "last_type", "last_value", "last_traceback"):
        vars(sys).pop(name, None)
    sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__
    for name in modules:
        sys.modules.pop(name, None)
    gc.collect()
    if has_unfinished_objects():
        return False
    clear_surviving(namespaces)
    flush_streams()
    return True


def has_unfinished_objects() -> bool:
    """Preloaded objects are frozen, so this sees only the script's, held by a preloaded module."""
    survivors = gc.get_objects()
    unfinished = {kind for kind in set(map(type, survivors)) if needs_finalizing(kind)}
    return not all(is_closed_file(held) for held in survivors if type(held) in unfinished)


def clear_surviving(namespaces: Collection[int]) -> None:
    """Some objects of C modules, such as a database connection, clean up without having a `__del__`."""
    surviving = [held for held in gc.get_objects() if id(held) in namespaces and isinstance(held, dict)]
    for namespace in surviving:
        namespace.clear()
    if surviving:
        gc.collect()


def needs_finalizing(kind: type) -> bool:
    """The destructors of sockets and of the kit only close descriptors, as the exit will."""
    return hasattr(kind, "__del__") and kind.__module__ not in (
        "_socket",
        "socket",
        "ssl",
        "testcommander",
        __name__,
    )


def is_closed_file(held: object) -> bool:
    return isinstance(held, io.IOBase) and held.closed


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if stream is not None and not stream.closed:
            stream.flush()
