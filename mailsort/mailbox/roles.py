"""Tell each folder's role, such as Trash, Junk or Sent.

The config's lists come first, then the server's special-use settings, then the folder's name.
"""

import re
import unicodedata
from collections.abc import Collection

from mailsort.config import Folders, Server
from mailsort.learn.kinds import Kind
from mailsort.mail.words import fold
from mailsort.mailbox import folder_names, spelling

_LISTS: dict[str, Kind] = {
    "trash": "trash",
    "archive": "archive",
    "junk": "junk",
    "sent": "sent",
    "drafts": "other",
    "ignore": "other",
}
# RFC 6154 and RFC 8457. Of a mailbox's several uses, the last one here counts.
_USES: dict[str, Kind] = {
    "\\junk": "junk",
    "\\flagged": "copies",
    "\\important": "copies",
    "\\archive": "archive",
    "\\all": "all",
    "\\drafts": "other",
    "\\sent": "sent",
    "\\trash": "trash",
}
_TRASHES_TO_MAKE = ("Trash", "Deleted Items")  # the second, if lazy_expunge has the first
_GMAIL = re.compile(r"\[(?:gmail|google mail)\](?:[/.]|$)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans("łøđı", "lodi")


class Roles:
    def __init__(self, lists: Folders, server: Server) -> None:
        self._server, self._listed_trash = server, lists.trash or ()
        self._listed: dict[str, Kind] = {}
        self._usual: dict[str, Kind] = {"all mail": "all", "expunged": "expunged"}
        for key, kind in _LISTS.items():
            given = getattr(lists, key)
            if given is None:
                self._usual |= dict.fromkeys(_keys(folder_names.USUAL[key]), kind)
            else:
                self._listed |= dict.fromkeys(map(_key, given), kind)
        self._all_mail = _keys(folder_names.GMAIL_ALL_MAIL)
        self._expunged = _key(self._name(server.expunged))
        self._marked: dict[str, Kind] = {}
        for use, kind in _USES.items():
            self._marked |= dict.fromkeys(map(self._name, self._mailboxes_for(use)), kind)

    def kind(self, name: str) -> Kind:
        """A subfolder is of its parent's kind, unless the parent only holds copies."""
        if name == "INBOX":
            return "inbox"
        if kind := self._own_kind(name):
            return kind
        while name := name.rpartition("/")[0]:
            kind = self._own_kind(name)
            if kind and kind not in ("all", "copies"):
                return kind
        return "plain"

    def trash_among(self, names: Collection[str]) -> str | None:
        """The server's \\Trash, or where it has none the user's topmost Trash folder."""
        wanted = [spelling.name(levels) for levels in self._marked_trash()]
        if not wanted:
            wanted = [name for name in names if self.kind(name) == "trash"]
            wanted.sort(key=lambda name: (name.count("/"), name != "Trash"))
        return next((name for name in wanted if name in names), None)

    def trash_to_make(self) -> spelling.Levels:
        if marked := self._marked_trash():
            return marked[0]
        for name in (*self._listed_trash, *_TRASHES_TO_MAKE):
            if self.kind(name) == "trash":
                return tuple(name.split("/"))
        return next((name,) for name in _TRASHES_TO_MAKE if self.kind(name) != "expunged")

    def _marked_trash(self) -> list[spelling.Levels]:
        """The folders that the server marks \\Trash, whether or not they exist."""
        marked = (spelling.of_mailbox(self._server, m) for m in self._mailboxes_for("\\trash"))
        return [levels for levels in marked if self.kind(spelling.name(levels)) == "trash"]

    def _own_kind(self, name: str) -> Kind | None:
        key = _key(name)
        outside_inbox = key.removeprefix("inbox/")
        bare = _GMAIL.sub("", outside_inbox, count=1) if _GMAIL.match(outside_inbox) else None
        for spelt in (key, outside_inbox, bare):
            if spelt in self._listed:
                return self._listed[spelt]
        if self._marked.get(name) == "trash":
            return "trash"
        if key and key == self._expunged:
            return "expunged"
        if name in self._marked:
            return self._marked[name]
        if bare is not None:
            return self._gmail_kind(bare)
        return self._usual.get(outside_inbox)

    def _gmail_kind(self, key: str) -> Kind | None:
        """Only Gmail's own folders lie directly under [Gmail], so none there is an ordinary one."""
        if "/" in key:
            return None
        if key in self._all_mail:
            return "all"
        return self._usual.get(key, "copies")

    def _mailboxes_for(self, use: str) -> list[str]:
        marked = self._server.special_use
        return [mailbox for mailbox, uses in marked if use in uses.lower().split()]

    def _name(self, mailbox: str) -> str:
        return spelling.name(spelling.of_mailbox(self._server, mailbox))


def _key(name: str) -> str:
    """A name without its case, its accents, or the dot that hides a folder from clients."""
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFD", fold(name)))
    return " ".join(unaccented.translate(_STROKED).split()).removeprefix(".")


def _keys(names: str) -> set[str]:
    return {_key(name) for name in names.split(",")}
