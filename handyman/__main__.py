import os
import sys

# `python -m` puts the current folder first on the import path, and that is often the workspace.
if not sys.flags.safe_path and sys.path[0] == os.getcwd():
    del sys.path[0]

from handyman.cli.main import main

sys.exit(main())
