"""Imports modules ahead of need, and knows for which steps that would make a difference."""

from __future__ import annotations

import os
import sys
import time

from testcommander_runner import script
from testcommander_runner.loading import INSTALLED, KITS, STANDARD, file_of, is_installed, is_provided
from testcommander_runner.reads import Reads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MODULE_ENDINGS = (".py", ".pyc", ".so")
# Marks a module that the user asked for. Any other is loaded only if it is standard or a kit.
ASKED_FOR = "+"


class Preloaded:
    def __init__(self, folder: str, wanted: list[str]) -> None:
        """`folder` is the script's, if modules that were asked for may be found there."""
        installed = [entry for entry in sys.path if entry.endswith(INSTALLED)]
        path_files = [file for entry in installed for file in path_files_in(entry)]
        # Start-up code has run unwatched, so any name that it quotes may be a variable that it read.
        self.reads = Reads()
        self.reads.variables = {name for file in path_files + start_up_modules() for name in quoted_in(file)}
        self.search_path = [entry for entry in sys.path if not is_provided(entry + os.sep)]
        self.import_from(folder, wanted)
        self.has_foreign_code = has_foreign_code(map(file_of, sys.modules.values())) or bool(
            os.getenv("LD_PRELOAD")
        )
        if self.has_foreign_code:
            # Without it, a step could run that code's exit handlers only by taking the interpreter apart.
            import_as_script("ctypes")
        # A folder that is missing now may be made by a step.
        for path in self.search_path:
            sys.path_importer_cache.pop(path, None)
        self.files = {name: file_of(module) for name, module in sys.modules.items()}
        self.own_files = [file for file in self.files.values() if file and not is_provided(file)]
        # C code reads the environment unwatched. The step's `env` is ours too, but these vary with each step.
        libraries = [*self.reads.libraries, *(file for file in self.own_files if file.endswith(".so"))]
        self.reads.has_all_variables |= any(map(names_commanders_variables, libraries))
        users_packages = getattr(sys.modules.get("site"), "USER_SITE", None)
        watched = [*self.own_files, *self.reads.files, *installed, *path_files, users_packages]
        self.stamps = {path: stamp(path) for path in watched if path}

    def import_from(self, folder: str, wanted: list[str]) -> None:
        is_searched = bool(folder) and script.FOLDER_IS_SEARCHED
        if is_searched:
            sys.path.insert(0, folder)
        first = sys.path[0]
        if any(name.startswith(ASKED_FOR) for name in wanted):
            sys.addaudithook(self.reads.audit)
        self.reads.watch(lambda: import_all(wanted))
        if sys.path[0] != first:
            sys.exit("a preloaded module put a folder before the script's own in sys.path")
        if is_searched:
            del sys.path[0]

    def is_stale(self) -> bool:
        """Whether something was edited or installed since."""
        return any(stamp(path) != before for path, before in self.stamps.items())

    def would_differ(self, script_folder: str, changed_variables: list[str]) -> bool:
        """Whether importing now, with the step's folder and environment, could give something else."""
        return (
            self.reads.has_all_variables
            or not self.reads.variables.isdisjoint(changed_variables)
            or (self.reads.folder is not None and self.reads.folder != os.getcwd())
            or any(self.is_shadowed_in(folder) for folder in [script_folder, *self.search_path])
        )

    def is_shadowed_in(self, folder: str) -> bool:
        for entry in entries_of(folder):
            name, dot, _ = entry.partition(".")
            if name in self.files and name != "__main__":
                file = os.path.join(folder, entry if dot else f"{entry}/__init__.py")
                if file != self.files[name] and file.endswith(MODULE_ENDINGS) and os.path.exists(file):
                    return True
        return False


def import_all(wanted: list[str]) -> None:
    for name in wanted:
        if name.startswith(ASKED_FOR) or is_standard_or_kit(name.partition(".")[0]):
            import_as_script(name.lstrip(ASKED_FOR))


def names_commanders_variables(library: str) -> bool:
    try:
        return b"COMMANDER_" in script.read(library)
    except OSError:
        return False  # The system found it by its name alone, so it is not the project's own.


def entries_of(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def path_files_in(folder: str) -> list[str]:
    return [os.path.join(folder, entry) for entry in entries_of(folder) if entry.endswith(".pth")]


def start_up_modules() -> list[str]:
    """The sources of `sitecustomize`, and of what it and the `.pth` files imported from packages."""
    files = {name: file_of(module) for name, module in sys.modules.items()}
    sources = {name: file for name, file in files.items() if file.endswith(".py")}
    return [file for name, file in sources.items() if name == "sitecustomize" or is_foreign(file)]


def quoted_in(file: str) -> list[str]:
    try:
        pieces = os.fsdecode(script.read(file)).replace("'", '"').split('"')
    except OSError:
        return []
    return [piece for piece in pieces if piece.isidentifier()]


def is_foreign(file: str) -> bool:
    """Whether it belongs neither to the standard library nor to the kits."""
    return is_installed(file) or not file.startswith((STANDARD, KITS + os.sep))


def has_foreign_code(files: Iterable[str]) -> bool:
    """Whether there is a compiled extension among them, other than Python's own."""
    return any(file.endswith(".so") and is_foreign(file) for file in files)


def is_standard_or_kit(name: str) -> bool:
    for finder in sys.meta_path:
        found = finder.find_spec(name, None) if hasattr(finder, "find_spec") else None
        if found:
            origin = found.origin or ""
            return origin in ("built-in", "frozen") or not is_foreign(origin)
    return False


def import_as_script(name: str) -> None:
    """Python shows a deprecation only to `__main__`, and the commander must see what would be shown."""
    package, _, member = name.rpartition(".")
    names = {"__name__": "__main__", "module": package or name, "members": [member] if package else []}
    try:  # noqa: SIM105 (contextlib is slow to import)
        exec("__import__(module, fromlist=members)", names)
    except ImportError:
        pass  # The script meets the same error, in its own place.


def stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size


def renew_process_state() -> None:
    """Does again, in a new fork, what modules do once for each process. `random` sees to itself."""
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    if "multiprocessing" in sys.modules:
        sys.modules["multiprocessing"].current_process().authkey = os.urandom(32)
    if "threading" in sys.modules:
        threading = sys.modules["threading"]
        threading.main_thread()._native_id = threading.get_native_id()


def restart_clocks() -> None:
    logging = vars(sys.modules.get("logging", sys))
    if "_startTime" in logging:
        logging["_startTime"] = time.time_ns() if isinstance(logging["_startTime"], int) else time.time()
