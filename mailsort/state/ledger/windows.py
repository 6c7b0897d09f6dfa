"""Record how far back each folder has been read, where an account has too much mail to download."""

import msgspec

from mailsort.learn.kinds import Kind
from mailsort.state.ledger.meta import Meta


class Window(msgspec.Struct, frozen=True):
    mark: str = ""
    kind: Kind = "plain"
    floor: str = ""  # the reference of the newest copy that is left out
    left_out: int = 0
    taken: int = 0  # how many old copies it has been widened by
    stage: int = 0  # the last of sync/backlog.py's that it has completed


class _Stored(msgspec.Struct):
    windows: dict[str, Window] = {}


class Windows:
    def __init__(self, meta: Meta) -> None:
        self._meta = meta

    def all(self) -> dict[str, Window]:
        """By each folder's reference."""
        return self._meta.get("windows", _Stored()).windows

    def put(self, windows: dict[str, Window], downloaded: int) -> None:
        if windows != self.all():
            self._meta.set("windows", _Stored(windows))
            self._meta.set("old bytes", self.downloaded + downloaded)

    @property
    def downloaded(self) -> int:
        """Bytes of old mail."""
        return self._meta.get("old bytes", 0)
