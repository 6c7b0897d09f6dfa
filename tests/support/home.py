"""A scratch installation: a config, and users' Maildirs that can be acted on as a client would."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
from functools import cached_property

from imapclient import imap_utf7

from mailsort import config, mailbox
from mailsort.commands.families.history import step_of
from mailsort.evaluation import loading
from mailsort.feedback import queue, upkeep
from mailsort.feedback.replies import render
from mailsort.feedback.replies.wording.history import what_was_done
from mailsort.hooks import pipe
from mailsort.learn.examples import Origin
from mailsort.mail import wire
from mailsort.mailbox.maildir import delivery, homes, places
from mailsort.mailbox.maildir import reading as maildir
from mailsort.sorter import Sorter
from mailsort.state import accounts, filters, spool
from mailsort.state.ledger import opened
from tests.support import mail

DAY = 86400
FILED = {"invoice": "Invoices", "travel": "Travel", "project": "Work/Project", "personal": "INBOX"}


def wait_until(condition, seconds=60):
    """The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value)


class Home:
    def __init__(self, root):
        self.root, self.path = root, root / "config.toml"
        self.layout = "maildir++"
        if not self.path.exists():
            self.configure(
                state_dir=f"{root}/state",
                maildir=f"{root}/mail/{{domain}}/{{local}}/Maildir",
                feedback_address="sort@example.org",
                learning={"welcome": False, "doveadm": []},
            )

    def configure(self, **changes):
        """A dict is merged into its section, and None removes a key."""
        settings = tomllib.loads(self.path.read_text()) if self.path.exists() else {}
        for key, value in changes.items():
            settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
        lines = []
        for key, value in sorted(settings.items(), key=lambda pair: isinstance(pair[1], dict)):
            if isinstance(value, dict):
                lines += [f"[{key}]", *(f"{k} = {_toml(v)}" for k, v in value.items())]
            elif value is not None:
                lines.append(f"{key} = {_toml(value)}")
        self.path.write_text("\n".join(lines) + "\n")

    def serve(self, **settings):
        """As if `init` had read these settings from Dovecot."""
        server = {"separator": "/", "layout": self.layout} | settings
        config.server_file(self.path).write_text(json.dumps(server))

    @property
    def config(self):
        return config.load(self.path)

    def box(self, address=mail.ANA):
        return Box(self, address)

    def command(self, *arguments):
        return [
            sys.executable,
            "-P",
            "-m",
            "mailsort",
            "--config",
            str(self.path),
            *map(str, arguments),
        ]

    def run(self, *arguments, input=b"", **options):
        done = subprocess.run(self.command(*arguments), input=input, capture_output=True, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done


class Box:
    """One user. Folders are named as the user sees them."""

    def __init__(self, home, address):
        self.home, self.address = home, address
        self.user = accounts.named(home.config, address)
        self.place = homes.of(home.config, self.user.address)
        self.root = self.place.maildir
        delivery.files.make_folder(self.root)
        self.clock = 0  # seconds that have been skipped
        self.folder("INBOX")

    def path(self, name):
        levels = [imap_utf7.encode(level).decode() for level in name.split("/")]
        place = "/".join(levels) if self.home.layout == "fs" else "." + ".".join(levels)
        return self.place.inbox if name == "INBOX" else self.root / place

    def folder(self, name):
        for box in ("cur", "new", "tmp"):
            delivery.files.make_folder(self.path(name) / box)
        return self.path(name)

    def put(self, name, raw, read=True, days_ago=0):
        file = f"cur/{delivery.unique_name()}:2,S" if read else f"new/{delivery.unique_name()}"
        path, draft = self.folder(name) / file, self.path(name) / "tmp" / "draft"
        draft.write_bytes(raw)
        delivery.files.inherit_owner(draft)
        os.utime(draft, (time.time() - days_ago * DAY,) * 2)
        draft.rename(path)
        return raw

    def fill(self, each=12, filed=FILED):
        for number in range(each):
            for kind, name in filed.items():
                self.put(
                    name,
                    mail.of_kind(kind, f"{kind}{number}", self.address),
                    days_ago=each - number,
                )
        return self

    def files(self):
        folders = places.folders(self.place).items()
        return [(name, entry) for name, path in folders for entry in maildir.entries(path)]

    def copies(self, raw):
        identity, found = wire.identity(raw), []
        for name, entry in self.files():
            try:
                if wire.identity(maildir.read(entry.path)) == identity:
                    found.append((name, entry))
            except FileNotFoundError:
                return self.copies(raw)
        return found

    def where(self, raw):
        return sorted(name for name, _ in self.copies(raw))

    def file(self, raw):
        [(_, entry)] = self.copies(raw)
        return entry.path

    def held_in(self, name):
        entries = [entry for found, entry in sorted(self.files(), key=str) if found == name]
        try:
            return [entry.path.read_bytes() for entry in entries]
        except FileNotFoundError:  # a daemon has just moved or removed one
            return self.held_in(name)

    def drag(self, raw, name):
        source = self.file(raw)
        flags = source.name.partition(":2,")[2]
        source.rename(self.folder(name) / "cur" / f"{delivery.unique_name()}:2,{flags}")

    def read(self, raw):
        source = self.file(raw)
        source.rename(source.parent.with_name("cur") / f"{source.name.partition(':')[0]}:2,S")

    def flag(self, raw, is_flagged=True):
        source = self.file(raw)
        name, _, flags = source.name.partition(":2,")
        flags = "F" * is_flagged + flags.replace("F", "")
        source.rename(source.parent.with_name("cur") / f"{name}:2,{flags}")

    def answer_and_mark_unread(self, raw):
        source = self.file(raw)
        source.rename(source.parent.with_name("cur") / f"{source.name.partition(':')[0]}:2,R")

    def is_read(self, raw):
        return "S" in self.file(raw).name.partition(":2,")[2]

    def drag_many(self, source, target, most=None):
        for entry in maildir.entries(self.path(source))[:most]:
            entry.path.rename(self.folder(target) / "cur" / entry.file_name)

    def delete(self, raw, name=None):
        [entry] = [entry for found, entry in self.copies(raw) if name in (None, found)]
        entry.path.unlink()

    def rename(self, old, new):
        self.path(old).rename(self.path(new))

    def delete_folder(self, name):
        shutil.rmtree(self.path(name))

    def names(self):
        return list(places.folders(self.place))

    def subscribed(self):
        path = self.root / "subscriptions"
        lines = path.read_bytes().splitlines()[2:] if path.exists() else []
        return sorted(imap_utf7.decode(line).replace("\t", "/") for line in lines)

    @property
    def now(self):
        return time.time() + self.clock

    def learn(self, days_later=0):
        self.clock += days_later * DAY
        upkeep.run(self.home.config, self.user, self.now, wait=30)
        return self

    def verdict(self, raw):
        return Sorter(self.home.config, filters.Cache()).classify(self.user, raw)

    def deliver(self, raw, sender="kim@elsewhere.example"):
        pipe.deliver(self.home.config, self.address, io.BytesIO(raw), sender)
        return raw

    def told(self, text):
        return queue.tell(self.home.config, self.user, text, self.now)

    def outcomes(self, text):
        return self.told(text).outcomes

    def page(self, text):
        return self.told(text).page

    def _reply(self, text, is_refused):
        told = self.told(text)
        reply = render.text(told.page)
        assert told.has_refusal == is_refused, reply
        return reply

    def tell(self, text):
        """The reply to commands that must be accepted."""
        return self._reply(text, is_refused=False)

    def confirmed(self, text):
        """The reply to `confirm`, for a command that must be held."""
        return self.tell(re.search(r"You can send: (confirm \w+)", self.tell(text))[1])

    def refusal(self, text):
        return self._reply(text, is_refused=True)

    def answer_to(self, subject, text="", **headers):
        """mailsort's reply to a command mail."""
        return self.answer_to_raw(
            mail.written(subject, text, self.address, self.secret_address, **headers)
        )

    def reply(self, raw, text):
        """mailsort's answer to the user's reply to one of its messages."""
        return self.answer_to_raw(mail.answer_to(raw, text, self.secret_address))

    def queue(self, subject):
        """A command mail to the secret address, which is not answered yet."""
        spool.commands(self.user).put([mail.written(subject, to=self.secret_address)])

    def answer_to_raw(self, raw):
        before = self.replies()
        self.deliver(raw, self.address)
        [reply] = [reply for reply in self.replies() if reply not in before]
        return reply

    def labels(self, raw):
        """What the message is an example of: {folder: origin}."""
        with opened(self.user) as ledger:
            names = {known.folder.id: known.folder.name for known in ledger.folders.known()}
            labels = ledger.messages.memory(wire.identity(raw)).labels
        return {names[label.folder]: Origin(label.origin) for label in labels}

    def history(self):
        """Oldest first."""
        with opened(self.user) as ledger:
            steps = [step_of(ledger, entry) for entry in reversed(ledger.history.latest())]
            return [what_was_done(step) for step in steps]

    @property
    def preferences(self):
        return filters.load(self.user).setup.preferences

    @property
    def secret(self):
        return filters.load(self.user).setup.secret

    @cached_property
    def secret_address(self):
        return accounts.secret_address(self.home.config, self.user, self.secret)

    def as_evaluated(self):
        return loading.load(mailbox.at(str(self.root), config.Folders()))[1]

    def replies(self):
        return [
            raw for raw in self.held_in("INBOX") if wire.OWN_HEADER.encode() in wire.split(raw)[0]
        ]
