"""What the commander runs: `start.py cold SCRIPT ARGUMENT...` or `start.py warm FOLDER MODULE...`."""

import os
import sys

if not getattr(sys.flags, "safe_path", False):
    del sys.path[0]

# A wrapper around the interpreter may have replaced PYTHONPATH.
kits = os.path.dirname(os.path.dirname(__file__))
if kits not in sys.path:
    sys.path.append(kits)

# PYTHONDONTWRITEBYTECODE is meant for the user's folders. Compiling these anew would slow every cold start.
users_choice, sys.dont_write_bytecode = sys.dont_write_bytecode, False
from testcommander_runner import note, script, unseen  # noqa: E402 (the path had to be set first)

sys.dont_write_bytecode = users_choice

watcher = unseen.Watcher(note.Note())
watcher.install()

if sys.argv[1] == "warm":
    from testcommander_runner import server

    status = server.main(sys.argv[2], sys.argv[3:], watcher)
else:
    watcher.note.open()
    status = script.run(sys.argv[2:], script.folder_of(sys.argv[2]), {}, watcher.note)

# Under PYTHONINSPECT even `sys.exit(0)` would end with 1.
if status:
    sys.exit(status)
