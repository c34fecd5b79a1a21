"""A Robot Framework library or resource file as a resident driver, whose keywords are the calls."""

from __future__ import annotations

import sys

from testcommander_runner.resident import Outcome, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from testcommander_runner.unseen import Watcher

OLDEST_ROBOT = 7


def main(watcher: Watcher, library: str) -> int:
    session = Session(watcher)
    reason = run(session, library)
    if reason:
        session.serve(Unavailable(reason))
    return 0


def run(session: Session, library: str) -> str | None:
    """Gives the reason if Robot cannot take the calls."""
    try:
        from robot.version import VERSION
    except ImportError:
        advice = "install robotframework there, or name another interpreter"
        return f"Robot Framework is not installed for {sys.executable}; {advice}"
    if int(VERSION.partition(".")[0]) < OLDEST_ROBOT:
        return f"Robot Framework {VERSION} is too old; it must be {OLDEST_ROBOT} or later"
    from testcommander_runner import robot_suite

    return robot_suite.run(session, library)


class Unavailable:
    """Stands in for a driver that cannot be opened, to say why."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def open(self, args: list[str], named: dict[str, str]) -> None:
        raise Outcome("error", self.reason)

    def call(self, name: str, args: list[str], named: dict[str, str]) -> object:
        raise Outcome("error", self.reason)

    def interrupt(self) -> None: ...

    def idle(self, requests: int) -> None: ...
