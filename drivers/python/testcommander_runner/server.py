"""The warm interpreter. It keeps two forks of itself ready, and each of them runs one script.

`commander/src/process/forker.rs` is the other end, and describes the messages.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import gc
import io
import os
import sys

from testcommander_runner import leave, note, preload, script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import NoReturn

    from testcommander_runner.unseen import Watcher

KEEPER = 3
DESCRIPTOR_BYTES = 4
COMPILED_LIMIT = 64
# A fork reports the path of a script that was not compiled ahead, or this.
STALE = b"stale"


def main(folder: str, modules: list[str], watcher: Watcher) -> int:
    """Returns only in a fork whose script has run, with the status with which it should exit."""
    os.set_inheritable(KEEPER, False)
    cold_start = ColdStart()
    preloaded = preload.Preloaded(folder, modules)
    leave.flush_streams()
    if _thread._count():
        sys.exit("a preloaded module started a thread, which a fork would lack")
    watcher.find_unfinished()
    if watcher.note.kind != "begun":
        sys.exit("a preloaded module failed in a way that only a cold start would show")
    server = Server(preloaded, cold_start)
    return server.run_job(server.serve(), watcher.note)


class ColdStart:
    """How this interpreter was started: with a wrapper's options, and before it changed its environment."""

    def __init__(self) -> None:
        self.options = words_in("/proc/self/cmdline")[1 : -len(sys.argv)]
        self.environment = words_in("/proc/self/environ")

    def become(self, job: Job) -> NoReturn:
        assignments = (assignment.partition("=") for assignment in self.environment + job.assignments)
        environment = {name: value for name, _, value in assignments if name}
        os.execve(sys.executable, [sys.executable, *self.options, *job.command[1:]], environment)


def words_in(file: str) -> list[str]:
    return os.fsdecode(script.read(file)).split("\0")[:-1]


class Server:
    def __init__(self, preloaded: preload.Preloaded, cold_start: ColdStart) -> None:
        self.preloaded = preloaded
        self.cold_start = cold_start
        self.keeper = _socket.socket(fileno=KEEPER)
        self.reports, self.report_to = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self.compiled: dict[tuple[str, bytes], CodeType] = {}
        # As a step's parent, it gets the signals of steps that mean to reach the commander.
        self.signal_mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())

    def serve(self) -> _socket.socket:
        """Returns only in a fork, with the socket on which its job will come."""
        script.translate("", b"")  # The first compilation builds tables, which the forks can share.
        gc.collect()
        oldest = None
        while True:
            near, far = _socket.socketpair()
            gc.freeze()
            newest = os.fork()
            if newest == 0:
                far.close()
                return near
            attached = far.fileno().to_bytes(DESCRIPTOR_BYTES, sys.byteorder)
            self.keeper.sendmsg([b"spare %d" % newest], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, attached)])
            near.close()
            far.close()
            if oldest:
                _, status, usage = os.wait4(oldest, 0)
                microseconds = (usage.ru_utime + usage.ru_stime) * 1e6
                self.keeper.send(b"ended %d %d %d %d" % (oldest, status, microseconds, usage.ru_maxrss))
                self.read_reports()
            oldest = newest

    def read_reports(self) -> None:
        try:
            reports = os.read(self.reports, 65536).split(b"\0")[:-1]
        except BlockingIOError:
            return
        if STALE in reports:
            os._exit(0)
        for path in reports:
            self.compile_ahead(os.fsdecode(path))

    def compile_ahead(self, path: str) -> None:
        """A script that draws a warning or an error is left out, so that each run shows it."""
        stderr, sys.stderr = sys.stderr, io.StringIO()
        try:
            source = script.read(path)
            if (path, source) not in self.compiled:
                code = script.translate(path, source)
                if sys.stderr.tell() == 0:
                    self.compiled[path, source] = code
        except Exception:
            pass
        sys.stderr = stderr
        if len(self.compiled) > COMPILED_LIMIT:
            del self.compiled[next(iter(self.compiled))]

    def run_job(self, channel: _socket.socket, result: note.Note) -> int:
        os.setsid()
        self.keeper.close()
        os.close(self.reports)
        preload.renew_process_state()
        self.rehearse()
        job = Job(channel)
        _interpreter, _starter, _mode, *arguments = job.command
        is_stale = self.preloaded.is_stale()
        os.write(self.report_to, (STALE if is_stale else os.fsencode(arguments[0])) + b"\0")
        os.close(self.report_to)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, self.signal_mask)
        folder = script.folder_of(arguments[0])
        if is_stale or self.preloaded.would_differ(folder, job.set_variables()):
            self.cold_start.become(job)
        preload.restart_clocks()
        result.open()
        for file in self.preloaded.own_files:
            result.record_module(file)
        status = script.run(arguments, folder, self.compiled, result)
        leave.leave(status, self.preloaded)
        return status

    def rehearse(self) -> None:
        """Goes through the harmless parts of a job while it waits for one, and drops what they find.

        Each page that a fork first touches is a fault. This moves over half of them out of the step.
        """
        os.environ[note.VARIABLE] = ""
        script.flush_quietly()
        for end in _socket.socketpair():
            end.close()
        try:
            for path, _ in list(self.compiled)[-1:]:
                self.preloaded.is_stale()
                self.preloaded.would_differ(script.folder_of(path), [])
                self.compiled.get((path, script.read(path)))
        except OSError:
            pass  # The script has gone, which is no concern of the next job's.
        leave.own_modules(self.preloaded.files)
        set(map(type, gc.get_objects()))
        gc.collect()


class Job:
    """A step's cold command, and its additions to the environment as `NAME=value`."""

    def __init__(self, channel: _socket.socket) -> None:
        """Waits for the job, and takes on its streams and folder."""
        text, attachments, _, _ = channel.recvmsg(65536, _socket.CMSG_SPACE(3 * DESCRIPTOR_BYTES))
        if not text:
            os._exit(0)
        while more := channel.recv(65536):
            text += more
        channel.close()
        for number, descriptor in enumerate(memoryview(attachments[0][2]).cast("i")):
            os.dup2(descriptor, number)
            os.close(descriptor)
        folder, *words, _ = os.fsdecode(text).split("\0")
        os.chdir(folder)
        divider = words.index("")
        self.assignments, self.command = words[:divider], words[divider + 1 :]

    def set_variables(self) -> list[str]:
        """Gives the names of those that had another value."""
        changed = []
        for assignment in self.assignments:
            name, _, value = assignment.partition("=")
            if os.environ.get(name) != value:
                os.environ[name] = value
                changed.append(name)
        return changed
