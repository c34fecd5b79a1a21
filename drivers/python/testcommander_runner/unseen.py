"""Finds the failures that Python only prints, or drops: in threads, tasks, futures and exit handlers."""

from __future__ import annotations

import _weakref
import atexit
import gc
import sys

from testcommander_runner import loading
from testcommander_runner.note import Note, result_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

UNREAD_FUTURE = "in a future whose result() or exception() was never called: "
# Python says in no other way where an exception that it has to ignore was raised.
UNRAISABLE_PLACES = {"thread started by": "in a thread: ", "atexit callback": "in an exit handler: "}


class Watcher:
    """Records such failures in the note, whatever hooks and filters the script sets for showing them."""

    def __init__(self, note: Note) -> None:
        self.note = note
        # The result that each failed future would give, until the script looks at that future.
        self.unread: dict[Callable[[], object], tuple[str, str]] = {}
        self.has_new_unread = False
        # How many calls a resident driver has begun.
        self.calls = 0
        self.has_ended = False

    def install(self) -> None:
        adapters = {
            "threading": self.watch_threads,
            "asyncio.base_events": self.watch_tasks,
            "concurrent.futures._base": self.watch_futures,
            "warnings": self.watch_coroutines,
        }
        loading.watch(self.note, dict(adapters))
        self.watch_unraisable()
        # Registered first, it runs last, when the threads have been joined.
        atexit.register(self.end)

    def record(self, exception: BaseException | None, where: str) -> None:
        if exception is not None and not self.has_ended:
            self.note.record_exception(exception, where)

    def watch_threads(self, threading: Any) -> None:
        make_reporter = threading._make_invoke_excepthook

        def make_recording_reporter() -> object:
            report, made_in_call = make_reporter(), self.calls

            def record_and_report(thread: Any) -> None:
                exception = sys.exc_info()[1]
                if made_in_call == self.calls:
                    self.record(exception, "in a thread: ")
                elif exception and not self.has_ended:
                    # It is not the result of the present call, whose `expect` must not accept it.
                    kind, text = result_of(exception, "in a thread: ")
                    if kind != "begun":
                        self.note.record("error", f"in a thread: exit {text}" if kind == "code" else text)
                report(thread)

            return record_and_report

        threading._make_invoke_excepthook = make_recording_reporter

    def watch_unraisable(self) -> None:
        report = sys.unraisablehook

        def record_and_report(unraisable: Any) -> None:
            if not self.has_ended and not isinstance(unraisable.exc_value, SystemExit):
                for words, where in UNRAISABLE_PLACES.items():
                    if words in (unraisable.err_msg or ""):
                        self.record(unraisable.exc_value, where)
            report(unraisable)

        sys.unraisablehook = record_and_report

    def watch_tasks(self, base_events: Any) -> None:
        report = base_events.BaseEventLoop.call_exception_handler

        def record_and_report(loop: object, context: dict[str, Any]) -> None:
            if not self.has_ended:
                self.record_unawaited(context.get("exception"), context.get("future"))
            report(loop, context)

        base_events.BaseEventLoop.call_exception_handler = record_and_report

    def record_unawaited(self, exception: BaseException | None, future: object) -> None:
        """A cancellation is no failure, nor is a closed connection that a library put in a bare future."""
        is_bare = type(future).__name__ == "Future"
        if isinstance(exception, Exception) and not (is_bare and isinstance(exception, OSError)):
            self.record(exception, "in a task or callback that nothing awaited: ")

    def watch_futures(self, base: Any) -> None:
        """Every way of asking a future for its outcome reads this one attribute."""

        def read(future: Any) -> object:
            self.unread.pop(future.__dict__.get("_unread_key"), None)
            return future.__dict__["_exception"]

        def write(future: Any, exception: object) -> None:
            future.__dict__["_exception"] = exception
            if not self.has_ended and isinstance(exception, (Exception, SystemExit)):
                key = future.__dict__["_unread_key"] = _weakref.ref(future)
                self.unread[key] = result_of(exception, UNREAD_FUTURE)
                self.has_new_unread = True

        base.Future._exception = property(read, write)

    def watch_coroutines(self, warnings: Any) -> None:
        warn = warnings._warn_unawaited_coroutine

        def record_and_warn(coroutine: Any) -> None:
            self.record_never_awaited(coroutine)
            if coroutine.cr_origin:
                warn(coroutine)
            else:
                # Called from here, Python's own function would name this line and not the script's.
                text = f"coroutine '{coroutine.__qualname__}' was never awaited"
                warnings.warn(text, RuntimeWarning, stacklevel=2, source=coroutine)

        warnings._warn_unawaited_coroutine = record_and_warn

    def record_never_awaited(self, coroutine: Any) -> None:
        """An assertion that failed before the `await` was reached remains the reason."""
        if not self.has_ended and self.note.kind != "assertion":
            advice = "await it, give it to asyncio.run(), or close() it"
            self.note.record("error", f"the coroutine {coroutine.__qualname__} was never awaited; {advice}")

    def find_abandoned_futures(self) -> None:
        """A resident driver may ask a future for its outcome in a later call, but only if it has kept it."""
        if self.has_new_unread:
            self.has_new_unread = False
            gc.collect()
        for future, result in list(self.unread.items()):
            if future() is None:
                del self.unread[future]
                self.note.record(*result)

    def find_unfinished(self) -> None:
        """Python would tell of these only when it is too far taken apart to write the note."""
        for result in list(self.unread.values()):
            self.note.record(*result)
        future = getattr(sys.modules.get("asyncio"), "Future", None)
        objects = gc.get_objects()
        watched = (COROUTINE, future) if future else (COROUTINE,)
        kinds = {kind for kind in set(map(type, objects)) if issubclass(kind, watched)}
        found: list[Any] = [held for held in objects if type(held) in kinds] if kinds else []
        for held in found:
            if not isinstance(held, COROUTINE):
                if held._log_traceback:
                    self.record_unawaited(held._exception, held)
            elif held.cr_await is None and not held.cr_running and held.cr_frame:
                self.record_never_awaited(held)

    def end(self) -> None:
        if self.note.is_ours():
            self.find_unfinished()
        self.has_ended = True


def coroutine_type() -> Any:
    """As `types.CoroutineType`, without the import."""

    async def nothing() -> None: ...

    coroutine = nothing()
    coroutine.close()
    return type(coroutine)


COROUTINE = coroutine_type()
