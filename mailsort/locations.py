"""Where the config and a person's own state are. The parser needs this, so it imports no library.

Linux follows the XDG Base Directory Specification, and macOS has its Application Support folder.
"""

import os
import sys
from pathlib import Path

SYSTEM_CONFIG = Path("/etc/mailsort/config.toml")


def is_macos() -> bool:
    return sys.platform == "darwin"


def in_home(name: str) -> Path:
    return Path(os.path.expanduser("~"), name)


def config_home() -> Path:
    if is_macos():
        return in_home("Library/Application Support")
    return _xdg("XDG_CONFIG_HOME", ".config")


def own_config() -> Path:
    return config_home() / "mailsort/config.toml"


def own_state() -> Path:
    if is_macos():
        return own_config().with_name("state")
    return _xdg("XDG_STATE_HOME", ".local/state") / "mailsort"


def config_for(command: str) -> Path:
    """The config of a command that has no --config.

    A person's own never takes the place of the server's in `init`, or in the server's deliveries.
    """
    if named := os.environ.get("MAILSORT_CONFIG"):
        return Path(named)
    if command == "setup":
        return own_config()
    if command == "init" or (command == "deliver" and os.path.exists(SYSTEM_CONFIG)):
        return SYSTEM_CONFIG
    return own_config() if _is_mine(own_config()) else SYSTEM_CONFIG


def _is_mine(path: Path) -> bool:
    """sudo may keep $HOME, and root must not run the password_command in someone else's file."""
    try:
        return path.stat().st_uid in (os.geteuid(), 0)
    except OSError:
        return False


def _xdg(variable: str, default: str) -> Path:
    named = os.environ.get(variable, "")
    return Path(named) if os.path.isabs(named) else in_home(default)
