"""Gives each call of a resident driver the environment and the variables that a process step would have."""

from __future__ import annotations

import contextvars
import os
import sys

import testcommander

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OF_CASE = ("COMMANDER_CASE", "COMMANDER_CASE_DIR", "COMMANDER_VARS")
STEP = b"COMMANDER_STEP"
# The audit events that come before another program starts.
SPAWNS = frozenset(["os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.system", "subprocess.Popen"])


class Surroundings:
    """The case and the step for which the driver acts."""

    def __init__(self) -> None:
        self.own = tuple(os.environ.get(name) for name in OF_CASE)
        self.own_url = os.environ.get("COMMANDER_VARS")
        self.present = self.own
        self.environment: dict[bytes, bytes] = vars(os.environ)["_data"]
        self.request: dict[str, Any] | None = None
        # A new thread starts without it. A task inherits it, and so has a stale one once its call is over.
        self.caller: contextvars.ContextVar[object] = contextvars.ContextVar("caller", default=None)
        testcommander._current_url = self.url
        sys.addaudithook(self.export_step)

    def enter(self, request: dict[str, Any]) -> None:
        """What the constructor writes outlives the case that happened to make the first call."""
        is_call = "call" in request
        self.set_case(
            (request.get("case"), request.get("dir"), request.get("vars") if is_call else self.own_url)
        )
        self.environment[STEP] = request.get("step", "").encode()
        self.request = request if is_call else None
        self.caller.set(request)

    def leave(self) -> None:
        self.request = None

    def restore(self) -> None:
        self.set_case(self.own)

    def set_case(self, wanted: tuple[str | None, ...]) -> None:
        if wanted != self.present:
            self.present = wanted
            for name, value in zip(OF_CASE, wanted):
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value

    def export_step(self, event: str, _: object) -> None:
        """The C library never frees a value of the environment, so it is told only for a child's sake."""
        if event in SPAWNS and STEP in self.environment:
            os.putenv(STEP, self.environment[STEP])

    def url(self) -> str | None:
        request = self.request
        return request.get("vars") if request and self.caller.get() is request else self.own_url
