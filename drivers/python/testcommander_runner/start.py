"""What the commander runs: `start.py cold SCRIPT ARGUMENT...` or `start.py warm FOLDER MODULE...`."""

import os
import sys

if not getattr(sys.flags, "safe_path", False):
    del sys.path[0]

# A wrapper around the interpreter may have replaced PYTHONPATH.
kits = os.path.dirname(os.path.dirname(__file__))
if kits not in sys.path:
    sys.path.append(kits)

if sys.argv[1] == "warm":
    from testcommander_runner import server

    status = server.main(sys.argv[2], sys.argv[3:])
else:
    from testcommander_runner import script

    status = script.run(sys.argv[2:], script.folder_of(sys.argv[2]), {})

# Under PYTHONINSPECT even `sys.exit(0)` would end with 1.
if status:
    sys.exit(status)
