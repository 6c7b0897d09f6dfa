"""A scratch installation whose users' mail is on an IMAP server, acted on as a client would."""

import copy
import secrets
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.utils import formatdate

from mailsort import mailbox as mailboxes
from mailsort.daemon import worker
from mailsort.mail import wire
from mailsort.state import accounts, files
from tests.support import mail
from tests.support.home import DAY, Box, Home
from tests.support.imap_servers import PASSWORD

_STARTED_SECONDS_AGO = 30  # mail that is `put` is older than this, and delivered mail is newer


class ImapHome(Home):
    """Each user is an [[account]]."""

    def __init__(self, root, server):
        self.server, self.boxes, self._accounts = server, {}, {}
        super().__init__(root)
        self.password_file = root / "password"
        files.write(self.password_file, [f"{PASSWORD}\n".encode()])
        self.configure(maildir=None)
        self.box()

    def box(self, address=mail.ANA, **settings):
        if address not in self.boxes:
            login = self.server.new_login()
            secret = str(self.password_file)
            self.account(address, login=login, server=self.server.url, password_file=secret)
            self.boxes[address] = ImapBox(self, address, login)
        self.account(address, **settings)
        return self.boxes[address]

    def account(self, address=mail.ANA, **settings):
        """None removes a key."""
        merged = self._accounts.get(address, {"address": address}) | settings
        self._accounts[address] = {key: value for key, value in merged.items() if value}
        self.configure(account=list(self._accounts.values()))

    def elsewhere(self, name="laptop"):
        """Ana, as another installation has her: the same account, with a state of its own."""
        (self.root / name).mkdir()
        other = copy.copy(self)
        other.root, other.path = self.root / name, self.root / name / "config.toml"
        other.path.write_text(self.path.read_text())
        other.configure(state_dir=f"{other.root}/state")
        other.boxes = {mail.ANA: ImapBox(other, mail.ANA, self.box().login)}
        self.boxes[name] = other.boxes[mail.ANA]  # to be closed with the rest
        return other.boxes[mail.ANA]

    def close(self):
        for box in self.boxes.values():
            with suppress(OSError):
                box.imap.shutdown()


class ImapBox(Box):
    def __init__(self, home, address, login):
        self.home, self.address, self.login = home, address, login
        self.user = accounts.named(home.config, address)
        self.imap, self.clock = home.server.client(login), 0
        self._started = time.time() - _STARTED_SECONDS_AGO
        self._made = {"INBOX"}

    def reconnect(self, login=None):
        """After a logout. With a login, the address has that mailbox from now on."""
        self.login, self._made = login or self.login, {"INBOX"}
        self.home.account(self.address, login=self.login)
        self.imap = self.home.server.client(self.login)

    def mailbox(self, name):
        server = self.home.server
        return name if name == "INBOX" else server.prefix + name.replace("/", server.separator)

    def names(self):
        server = self.home.server
        return [
            name.removeprefix(server.prefix).replace(server.separator, "/")
            for attributes, _, name in self.imap.list_folders()
            if b"\\Noselect" not in attributes
        ]

    def subscribed(self):
        server = self.home.server
        return sorted(
            name.removeprefix(server.prefix).replace(server.separator, "/")
            for attributes, _, name in self.imap.list_sub_folders()
            if name != "INBOX"
        )

    def folder(self, name):
        if name not in self._made and name not in self.names():
            self.imap.create_folder(self.mailbox(name))
        self._made.add(name)
        return self.mailbox(name)

    def put(self, name, raw, read=True, days_ago=0):
        when = datetime.fromtimestamp(self._started - 1 - days_ago * DAY, UTC)
        self.imap.append(self.folder(name), raw, ["\\Seen"] if read else [], when)
        return raw

    def arrive(self, raw, sender="kim@elsewhere.example", name="INBOX"):
        """As a provider's server stores new mail."""
        trace = (
            f"Return-Path: <{sender}>\nReceived: by mx id {secrets.token_hex(6)}; {formatdate()}"
        )
        self.imap.append(self.folder(name), f"{trace}\n".encode() + raw)
        return raw

    def deliver(self, raw, sender="kim@elsewhere.example"):
        self.arrive(raw, sender)
        self.learn()
        return raw

    def learn(self, days_later=0):
        self.clock += days_later * DAY
        worker.attend(self.home.config, self.user, self.now, self._started)
        return self

    def opened(self):
        """The mailbox as mailsort has it."""
        return closing(mailboxes.of(self.home.config, self.user))

    def _held(self, name, query="ALL"):
        """Each copy's UID, flags and bytes. One that is only flagged as deleted counts."""
        self.imap.select_folder(self.mailbox(name), readonly=True)
        found = self.imap.fetch(self.imap.search(query), ["FLAGS", "BODY.PEEK[]"])
        held = [(uid, one[b"FLAGS"], one.get(b"BODY[]")) for uid, one in found.items()]
        return [(uid, flags, mail.lf(raw)) for uid, flags, raw in held if raw]  # or it just left

    def copies(self, raw):
        identity = wire.identity(raw)
        query = ["HEADER", "Message-ID", wire.first_field(raw, "message-id")]
        found = [(name, held) for name in self.names() for held in self._held(name, query)]
        self.imap.select_folder("INBOX", readonly=True)  # or deleting a folder ends the session
        return [(name, held) for name, held in found if wire.identity(held[2]) == identity]

    def held_in(self, name):
        return [raw for _, _, raw in self._held(name)]

    def flags(self, raw):
        [(_, (_, flags, _))] = self.copies(raw)
        shown = {flag.decode() for flag in flags} - {"\\Recent"}
        return {flag for flag in shown if not flag.startswith("$Mailsort")}

    def is_read(self, raw):
        return "\\Seen" in self.flags(raw)

    def select(self, raw, name=None):
        """Returns its UID."""
        [(name, (uid, _, _))] = [one for one in self.copies(raw) if name in (None, one[0])]
        self.imap.select_folder(self.mailbox(name))
        return [uid]

    def drag(self, raw, name):
        target = self.folder(name)
        self._move(self.select(raw), target)

    def drag_many(self, source, target, most=None):
        target = self.folder(target)
        self.imap.select_folder(self.mailbox(source))
        self._move(self.imap.search()[:most], target)

    def _move(self, uids, target):
        if self.imap.has_capability("MOVE"):
            self.imap.move(uids, target)
        else:
            self.imap.copy(uids, target)
            self._expunge(uids)

    def _expunge(self, uids):
        self.imap.delete_messages(uids)
        self.imap.expunge(uids)

    def read(self, raw):
        self.imap.add_flags(self.select(raw), ["\\Seen"])

    def flag(self, raw, is_flagged=True):
        change = self.imap.add_flags if is_flagged else self.imap.remove_flags
        change(self.select(raw), ["\\Flagged"])

    def answer_and_mark_unread(self, raw):
        uids = self.select(raw)
        self.imap.add_flags(uids, ["\\Answered"])
        self.imap.remove_flags(uids, ["\\Seen"])

    def delete(self, raw, name=None):
        self._expunge(self.select(raw, name))

    def rename(self, old, new):
        self.imap.select_folder("INBOX", readonly=True)
        self.imap.rename_folder(self.mailbox(old), self.mailbox(new))
        self._made.discard(old)

    def delete_folder(self, name):
        self.imap.select_folder("INBOX", readonly=True)
        self.imap.delete_folder(self.mailbox(name))
        self._made.discard(name)
