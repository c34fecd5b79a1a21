"""Notes what modules read while they are imported ahead, since a step may have something else there."""

from __future__ import annotations

import os
import sys

from testcommander_runner.loading import is_provided

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Files that are no data, or whose times say nothing of their content.
UNWATCHED_FOLDERS = ("/proc/", "/sys/", "/dev/")


class Reads:
    def __init__(self) -> None:
        self.variables: set[str] = set()
        self.has_all_variables = False
        self.folder: str | None = None
        self.files: set[str] = set()
        self.libraries: set[str] = set()
        self.is_watching = False

    def watch(self, load: Callable[[], None]) -> None:
        environment: Any = type(os.environ)
        originals = get_variable, list_variables, get_folder = (
            environment.__getitem__,
            environment.__iter__,
            os.getcwd,
        )

        def noting_variable(variables: object, name: str) -> object:
            self.variables.add(os.fsdecode(name))
            return get_variable(variables, name)

        def noting_all_variables(variables: object) -> object:
            self.has_all_variables = True
            return list_variables(variables)

        def noting_folder() -> str:
            self.folder = get_folder()
            return self.folder

        environment.__getitem__, environment.__iter__ = noting_variable, noting_all_variables
        os.getcwd = noting_folder
        self.is_watching = True
        restorers = [
            withhold(sys, "argv", "orig_argv", "stdin"),
            withhold(sys.modules["__main__"], "__file__"),
        ]
        load()
        for restore in restorers:
            restore()
        self.is_watching = False
        environment.__getitem__, environment.__iter__, os.getcwd = originals

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        """A hook for `sys.addaudithook`, which can never be taken away again."""
        if not self.is_watching or event not in ("open", "ctypes.dlopen"):
            return
        if not isinstance(details[0], (str, bytes, os.PathLike)):
            return
        path = os.fsdecode(details[0])
        if is_provided(path) or path.startswith(UNWATCHED_FOLDERS) or path.endswith(".pyc"):
            return
        if event == "ctypes.dlopen":
            self.libraries.add(path)
        elif details[2] & os.O_ACCMODE == os.O_RDONLY:
            self.files.add(path)


def withhold(module: object, *names: str) -> Callable[[], None]:
    """Ends the warm interpreter if one of these, which only a step has, is used. Its steps then start cold.

    It ends at once, since the importing module would otherwise act on a value that is not the step's.
    """
    namespace = vars(module)
    withheld = {name: namespace.pop(name) for name in names if name in namespace}

    def missing(name: str) -> object:
        if name in withheld:
            os._exit(1)
        raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")

    def restore() -> None:
        if not namespace.keys().isdisjoint(withheld):
            os._exit(1)
        del namespace["__getattr__"]
        namespace.update(withheld)

    namespace["__getattr__"] = missing
    return restore
