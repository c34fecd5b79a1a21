"""What a topic is handed: the binary, scratch folders, sizes, and peers installed on demand."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = (REPOSITORY / ".tools").resolve()


def build_commander() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=REPOSITORY, check=True)
    return REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release/commander"


def install(function: str, *arguments: str) -> None:
    """Calls one of the installers in scripts/tools.sh."""
    command = ["bash", "-euc", 'source scripts/tools.sh; "$@"', "install", function, *arguments]
    subprocess.run(command, cwd=REPOSITORY, stdout=sys.stderr, check=True)


@dataclass
class Bench:
    commander: Path
    scratch: Path
    quick: bool
    slow_peers: bool
    versions: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        install("install_debian_packages", "gcc", "libc6-dev", "python3-venv", "time")
        self.note_version("commander", self.commander)

    def size(self, usual: int) -> int:
        return max(1, usual // 10) if self.quick else usual

    def turns(self, usual: int = 5) -> int:
        return max(3, usual // 3) if self.quick else usual

    def folder(self, files: dict[str, str] | None = None) -> Path:
        """A new scratch folder that holds these files."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for name, text in (files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder

    def compile(self, name: str) -> Path:
        """Builds bench/programs/NAME.c."""
        program = self.folder() / name
        subprocess.run(["gcc", "-O2", "-o", program, REPOSITORY / f"bench/programs/{name}.c"], check=True)
        return program

    def note_version(self, name: str, program: Path) -> Path:
        """Names the program under the table, with the version that it states."""
        if name not in self.versions:
            stated = subprocess.run([program, "--version"], capture_output=True, text=True)
            number = re.search(r"\d+(\.\d+)+", stated.stdout + stated.stderr)
            self.versions[name] = number[0] if number else "of unknown version"
        return program

    def note_package(self, name: str, package: str) -> None:
        """Names a peer that is a library under the table, with its installed version."""
        metadata = next(self.peers.glob(f"lib/*/site-packages/{package}-*.dist-info"))
        self.versions[name] = metadata.stem.removeprefix(f"{package}-")

    def peer(self, name: str, program: str) -> str:
        return str(self.note_version(name, self.peers / "bin" / program))

    @cached_property
    def peers(self) -> Path:
        """The virtual environment that holds bench/peers.txt."""
        install("install_python_packages", "peers", "bench/peers.txt")
        return TOOLS / "peers"

    @cached_property
    def python(self) -> Path:
        """A real interpreter: a version manager's shim would add tens of milliseconds."""
        return self.note_version("Python", self.peers / "bin/python3")

    @cached_property
    def ctest(self) -> Path:
        """The binary itself, without the Python launcher that its package puts on PATH."""
        return self.note_version("CTest", next(self.peers.glob("lib/*/site-packages/cmake/data/bin/ctest")))

    @cached_property
    def redis(self) -> Path:
        """The folder of redis-server, redis-cli and redis-benchmark."""
        if shutil.which("micromamba"):
            install("install_conda_packages", "redis", "redis-server=8.8")
            folder = TOOLS / "redis/bin"
        else:
            install("install_debian_packages", "redis-server")
            folder = Path("/usr/bin")
        return self.note_version("Redis", folder / "redis-server").parent

    def conditions(self) -> str:
        model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
        return (
            f"Medians of turns taken in one run{', at reduced size' if self.quick else ''}. "
            f"{', '.join(f'{name} {version}' for name, version in self.versions.items())}. "
            f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"{memory:.0f} GiB, {platform.system()} {platform.release()}."
        )
