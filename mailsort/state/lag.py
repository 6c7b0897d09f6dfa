"""The daemon lists the users whose learning is behind in a file, which `doctor` reads."""

from pathlib import Path

import msgspec

from mailsort.config import Config
from mailsort.state import files

_FRESH_SECONDS = 60  # an older list is from a daemon that has ended


class Lag(msgspec.Struct, frozen=True):
    address: str
    why: str


def publish(config: Config, lags: list[Lag]) -> None:
    if lags:
        files.write(_path(config), [msgspec.json.encode(lags)], durable=False)
    else:
        _path(config).unlink(missing_ok=True)


def published(config: Config, now: float) -> list[Lag]:
    try:
        if now - _path(config).stat().st_mtime > _FRESH_SECONDS:
            return []
        return msgspec.json.decode(_path(config).read_bytes(), type=list[Lag])
    except (FileNotFoundError, msgspec.DecodeError):
        return []


def _path(config: Config) -> Path:
    return Path(config.state_dir) / "lag.json"
