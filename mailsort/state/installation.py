"""Give this installation a short id, so that two daemons on one account can tell each other apart.

A copy of its `state_dir` on another machine gets a different id.
"""

import hashlib
import secrets
from pathlib import Path

from mailsort.config import Config
from mailsort.state import files
from mailsort.state.locks import locked


def name(config: Config) -> str:
    path = Path(config.state_dir) / "installation"
    with locked(path.with_suffix(".lock"), wait=10):
        if not path.exists():
            files.write(path, [secrets.token_hex(16).encode()])
    return hashlib.sha256(b"%d %s" % (path.stat().st_ino, path.read_bytes())).hexdigest()[:8]
