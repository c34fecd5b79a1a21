"""Tells the commander what an exit status cannot. `commander/src/launch/python.rs` reads it."""

from __future__ import annotations

import _thread
import os
import sys

VARIABLE = "COMMANDER_NOTE"
TEXT_LIMIT = 16 * 1024
# Far above the descriptors that a short script gets, and within the table that every process starts with.
HIGHEST_DESCRIPTOR = 63


class Note:
    """A file of the commander's that holds the script's result, and then the modules that it has loaded.

    The result is `begun`, `code NUMBER TEXT`, `assertion TEXT` or `error TEXT`, and a line end. Each
    module is a NUL, the file's time of change in nanoseconds, a space and its path. Each slow import is
    a NUL and `import NANOSECONDS NAME`.
    """

    def __init__(self) -> None:
        self.pid: int | None = None
        self.kind, self.text = "begun", ""
        self.entries: dict[str, bytes] = {}
        self.length = 0
        self.lock = _thread.RLock()

    def open(self) -> None:
        """The file is held open, because a script that changes its user could not open it again."""
        self.path = os.environ.pop(VARIABLE)
        self.pid = os.getpid()
        first = os.open(self.path, os.O_WRONLY)
        self.identity = identity_of(first)
        numbers = range(min(HIGHEST_DESCRIPTOR, os.sysconf("SC_OPEN_MAX") - 1), first, -1)
        self.descriptor = next((number for number in numbers if identity_of(number) is None), first)
        if self.descriptor != first:
            os.dup2(first, self.descriptor, inheritable=False)
            os.close(first)
        self.write_whole()

    def is_ours(self) -> bool:
        """False before the script begins, and in a child that it forked, whose result is not the step's."""
        return os.getpid() == self.pid

    def record(self, kind: str, text: str) -> None:
        """The first result stands, as it would have ended the script. Only an error replaces it."""
        if self.pid is not None and not self.is_ours():
            return
        with self.lock:
            if self.kind == "begun" or (kind == "error" and self.kind != "error"):
                self.kind, self.text = kind, text.lstrip()[:TEXT_LIMIT].replace("\0", " ")
                if self.is_ours():
                    self.write_whole()

    def take(self) -> tuple[str, str]:
        """Gives the result of a resident driver's call, and makes room for that of the next."""
        with self.lock:
            result = self.kind, self.text
            self.kind, self.text = "begun", ""
            self.write_whole()
        return result

    def record_exception(self, exception: BaseException, where: str = "") -> None:
        self.record(*result_of(exception, where))

    def record_module(self, path: str) -> None:
        """Written at once, so that it is known even if the script is killed."""
        try:
            path = os.path.abspath(path)
            entry = b"\0%d %s" % (os.stat(path).st_mtime_ns, os.fsencode(path))
        except OSError:
            return  # The import fails too.
        self.append(path, entry)

    def record_import(self, name: str, nanoseconds: int) -> None:
        self.append(name, b"\0import %d %s" % (nanoseconds, os.fsencode(name)))

    def append(self, key: str, entry: bytes) -> None:
        with self.lock:
            if key not in self.entries:
                self.entries[key] = entry
                self.write(entry, self.length)

    def write_whole(self) -> None:
        result = f"{self.kind} {self.text}\n".encode(errors="backslashreplace")
        self.write(result + b"".join(self.entries.values()), 0)

    def write(self, content: bytes, position: int) -> None:
        try:
            # The script may have closed every descriptor, and put a file of its own in this one's place.
            is_held = identity_of(self.descriptor) == self.identity
            descriptor = self.descriptor if is_held else os.open(self.path, os.O_WRONLY)
            os.pwrite(descriptor, content, position)
            self.length = position + len(content)
            os.ftruncate(descriptor, self.length)
            if not is_held:
                os.close(descriptor)
        except OSError as cause:
            # An exit status would be taken for the result, whereas a signal is always an error.
            print(f"cannot tell the commander {content!r}: {cause}", file=sys.stderr, flush=True)
            os.abort()


def identity_of(descriptor: int) -> tuple[int, int] | None:
    try:
        status = os.fstat(descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def result_of(exception: BaseException, where: str) -> tuple[str, str]:
    """The kind and the text of the result that an uncaught exception gives. `where` precedes the text."""
    if isinstance(exception, SystemExit):
        code = exception.code
        if code is None or (isinstance(code, int) and code == 0):
            return "begun", ""
        return "code", f"{int(code)}" if isinstance(code, int) else f"1 {text_of(code)}"
    kind, text = type(exception), text_of(exception)
    if isinstance(exception, AssertionError):
        return "assertion", where + (text or "an assertion failed") if where else text
    name = kind.__qualname__
    if kind.__module__ not in ("builtins", "__main__"):
        name = f"{kind.__module__}.{name}"
    return "error", f"{where}{name}: {text}" if text else where + name


def text_of(value: object) -> str:
    try:
        return str(value).lstrip()
    except Exception:
        return ""
