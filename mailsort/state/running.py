"""The daemon records its loaded settings and current errors in files, for `status` and `report`."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from mailsort.config import Config, Sorting
from mailsort.state import accounts, files, resting
from mailsort.state.accounts import User
from mailsort.state.locks import is_held

Part = Literal["connection", "work"]

NOT_RUNNING = "`mailsort serve` is not running"


def publish(config: Config) -> None:
    with suppress(OSError):  # on a full disk, mail must still be served
        files.write(_path(config), [msgspec.json.encode(config.sorting)], durable=False)


def in_force(config: Config) -> Config:
    """With the settings for sorting that the daemon has loaded, if one runs."""
    with suppress(OSError, msgspec.DecodeError):
        if is_held(accounts.daemon_lock(config)):
            sorting = msgspec.json.decode(_path(config).read_bytes(), type=Sorting)
            return msgspec.structs.replace(config, sorting=sorting)
    return config


def note_trouble(state: Path, part: Part, why: str) -> None:
    """An empty `why` ends it."""
    with suppress(OSError):
        if why:
            files.write(state / f"{part}.trouble", [why.encode(errors="replace")], durable=False)
        else:
            (state / f"{part}.trouble").unlink()


def why_stopped(config: Config, user: User) -> str:
    """Why new mail is not sorted, where that is done after it arrives. Empty if it is."""
    if not config.sorts_after_arrival:
        return ""
    if not is_held(accounts.daemon_lock(config)):
        return NOT_RUNNING
    if rest := resting.current(user.state):
        return str(rest).rstrip(".")
    for path in sorted(user.state.glob("*.trouble")):
        with suppress(OSError):
            return path.read_text("utf-8").rstrip(".")
    return ""


def _path(config: Config) -> Path:
    return Path(config.state_dir) / "running.json"
