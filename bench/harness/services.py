"""A run's variable service and its peers, each on loopback for as long as a topic needs it."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.bench import Bench
from harness.race import require

IDLE_CASE = """\
<schedule name="bench"><case id="serve">
  <shell timeout="1h">echo "$COMMANDER_VARS" >draft; mv draft url; var_wait --timeout 3600 never</shell>
</case></schedule>
"""


@dataclass(frozen=True)
class Service:
    url: str
    folder: Path
    process_id: int

    def cpu_seconds(self) -> float:
        """So far, in all its threads and in the children that have ended."""
        after_name = Path(f"/proc/{self.process_id}/stat").read_text().rpartition(")")[2]
        return sum(map(int, after_name.split()[11:15])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def _running(command: Sequence[str | Path], folder: Path, is_ready: Callable[[], bool]) -> Iterator[int]:
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            while not is_ready():
                require(process.poll() is None, f"{command[0]} ended:\n{(folder / 'log').read_text()}")
                time.sleep(0.01)
            yield process.pid
        finally:
            process.terminate()


@contextmanager
def case_of_a_run(bench: Bench) -> Iterator[Service]:
    """The service as a step sees it, in a run with default settings whose folder is `out`."""
    folder = bench.folder({"schedule.xml": IDLE_CASE})
    command: list[str | Path] = [bench.commander, "run", "schedule.xml", "--out", "out"]
    with _running(command, folder, (folder / "url").exists) as pid:
        yield Service((folder / "url").read_text().strip(), folder, pid)


@contextmanager
def redis(bench: Bench, *options: str) -> Iterator[Service]:
    folder, password = bench.folder(), os.urandom(16).hex()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", password, "--save", "", *options]
    command: list[str | Path] = [bench.redis / "redis-server", *settings]
    with _running(command, folder, lambda: "Ready to accept" in (folder / "log").read_text()) as pid:
        yield Service(f"redis://default:{password}@127.0.0.1:{port}", folder, pid)


@contextmanager
def yes_server(bench: Bench) -> Iterator[Service]:
    """Does no work, and so shows the most that a client can measure on this machine."""
    folder = bench.folder()
    with _running([bench.compile("yes_server")], folder, lambda: "\n" in (folder / "log").read_text()) as pid:
        yield Service(f"redis://127.0.0.1:{int((folder / 'log').read_text())}", folder, pid)
