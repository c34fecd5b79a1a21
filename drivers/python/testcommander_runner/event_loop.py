"""One `asyncio` loop for the life of a resident driver. It runs during `async` calls, and between calls."""

from __future__ import annotations

import asyncio
import inspect
import traceback
import warnings

from testcommander_runner.resident import Outcome

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from testcommander_runner.unseen import Watcher


class EventLoop:
    """The loop stands still during an ordinary call, which is therefore free to run a loop itself."""

    def __init__(self, watcher: Watcher) -> None:
        """Takes over the loop that the driver's module or constructor may have tied its objects to."""
        self.watcher = watcher
        self.task: asyncio.Task[object] | None = None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                self.loop = asyncio.get_event_loop()
            except RuntimeError:
                self.loop = asyncio.new_event_loop()

    def finish(self, work: Any) -> object:
        """Gives the value of an awaitable, or the items of an asynchronous generator."""

        async def wait() -> object:
            return [item async for item in work] if inspect.isasyncgen(work) else await work

        if self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        self.task = task = self.loop.create_task(wait())
        try:
            return self.run(task)
        except asyncio.CancelledError:
            raise Outcome("error", "the call was cancelled") from None
        finally:
            self.task = None
            # Another task has ended the loop with `sys.exit`. This one must not run on into a later call.
            task.cancel()

    def run(self, task: asyncio.Task[object]) -> object:
        """A `sys.exit` in any task ends the loop. One in an earlier call's work must not end this call."""
        while True:
            try:
                return self.loop.run_until_complete(task)
            except SystemExit as exception:
                origin = self.origin_of(exception)
                if origin == self.watcher.calls:
                    raise
                self.watcher.record(exception, "in a task: ", origin)

    def origin_of(self, exception: BaseException) -> int:
        """Only the traceback tells which of the loop's callbacks was running."""
        for frame, _ in traceback.walk_tb(exception.__traceback__):
            if frame.f_code is asyncio.Handle._run.__code__:
                return self.watcher.origin_of_callback(frame.f_locals["self"])
        return self.watcher.calls

    def cancel(self) -> bool:
        """Says whether that will end the call. It will not if the call is blocking the loop."""
        if self.task is None or asyncio.current_task(self.loop) is self.task:
            return False
        self.loop.call_soon_threadsafe(self.task.cancel)
        return True

    def run_until_readable(self, descriptor: int) -> None:
        if self.loop.is_closed():
            return
        self.loop.add_reader(descriptor, self.loop.stop)
        try:
            self.loop.run_forever()
        except (SystemExit, KeyboardInterrupt) as exception:
            self.watcher.record(exception, "in a task: ", self.origin_of(exception))
        finally:
            self.loop.remove_reader(descriptor)

    def close(self) -> None:
        """As at the end of `asyncio.run`. The watcher finds the tasks that fail as they are cancelled."""
        if self.loop.is_closed():
            return
        tasks = asyncio.all_tasks(self.loop)
        for task in tasks:
            task.cancel()
        if tasks:
            self.loop.run_until_complete(asyncio.wait(tasks))
        self.loop.run_until_complete(self.loop.shutdown_asyncgens())
        self.loop.close()
