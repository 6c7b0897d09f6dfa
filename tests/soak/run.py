"""One soak run: a sender, an IMAP client and a stream of faults side by side, then the count."""

import json
import random
import smtplib
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from imapclient import SEEN
from imapclient.exceptions import IMAPClientError

from mailsort.mail import wire
from tests.soak import counting, faults, site
from tests.soak.site import CY
from tests.support import mail, servers
from tests.support.daemon import AS_USER
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB

HOOKS = tuple(site.WIRINGS)
_COMMANDS = 20


def soak(hook, filed, sent, moved_at_once, kinds=faults.FAULTS, seed=0):
    with site.running(hook, filed, moved_at_once) as ready:
        run = Run(hook, ready, sent, kinds, seed)
        with ThreadPoolExecutor() as pool:
            for job in [pool.submit(job) for job in (run.break_things, run.send, run.drag)]:
                job.result()
        return counting.count(run)


class Run:
    def __init__(self, hook, ready, sent, kinds, seed):
        self.hook, self.site, self.stack, self._kinds = hook, ready, ready.stack, kinds
        self.sent = [b"X-Soak: %d\n%s" % pair for pair in enumerate(sent)]
        self.rng, self.done = random.Random(seed), threading.Event()
        self.accepted, self.commands, self.faults = [], 0, Counter()
        self.tried, self.dragged = set(), {}  # moves that were asked for; those that were confirmed
        self.false_drags = set()  # in ledgers that a fault has since replaced
        self.patience = 60 + len(sent) / 50  # seconds, for the daemon to catch up at the end
        self._commands_to = ready.commands_to

    def _recipients(self, number):
        """Those that are named, and those that get a copy."""
        if number % 10 == 0:
            return [ANA, BOB], [ANA, BOB]
        if number % 20 == 5:
            return [CY, BOB] if self.hook == "pipe" else [CY], [CY, BOB]
        return [ANA], [ANA]

    def send(self):
        """The pace leaves time for each fault to happen.

        No mail is sorted while a command waits, so commands come only with the last third.
        """
        rng, every = random.Random(1), len(self.sent) // (3 * _COMMANDS)
        first = len(self.sent) - every * _COMMANDS
        try:
            with self._piping(rng) if self.hook == "pipe" else self._smtp() as send:
                for number, raw in enumerate(self.sent):
                    named, reached = self._recipients(number)
                    send(raw, named)
                    self.accepted += [(number, address) for address in reached]
                    if number >= first and (number - first) % every == 0:
                        command = f"add ana-Keywords: soak{number}word"
                        send(mail.written(command, to=self._commands_to), [self._commands_to])
                        self.commands += 1
                    while len(self.faults) < len(self._kinds) * (number + 1) // len(self.sent):
                        assert not self.done.wait(0.05)
        finally:
            self.done.set()

    @contextmanager
    def _smtp(self):
        """As a mail server would: if the connection ends before the answer, it sends again."""

        def attempt(raw, to):
            with suppress(smtplib.SMTPServerDisconnected):
                if not client.sock:
                    client.connect("127.0.0.1", self.stack.smtp_port)
                    client.ehlo()
                assert not client.sendmail("kim@remote.example", to, mail.crlf(raw))
                return True
            return False

        def send(raw, to):
            wait_until(lambda: attempt(raw, to))
            if next(sent) % 45 == 0:
                wait_until(lambda: len(self.stack.queued()) < 300 or self.stack.flush(), 600)
                client.close()  # a session that has lost its milter goes on without it

        sent = count(1)
        with closing(self.stack.smtp()) as client:
            yield send

    @contextmanager
    def _piping(self, rng):
        """As fetchmail would: the message is given up only once `deliver` has exited with 0."""

        def send(raw, to):
            path.write_bytes(raw)
            for address in to:
                wait_until(lambda address=address: attempt(address), 600)

        def attempt(address):
            die_after = rng.uniform(0.001, 0.02) if rng.random() < 0.03 else 0
            arguments = ["--config", str(self.stack.home.path), "deliver", address]
            print(json.dumps([str(path), arguments, die_after]), file=forker.stdin, flush=True)
            status = int(forker.stdout.readline())
            assert status in (0, 75) or (status < 0 and die_after), status
            return status == 0

        path, pipe = self.stack.root / "piped", subprocess.PIPE
        command = [
            *AS_USER.format(servers.MAIL_UID).split(),
            sys.executable,
            "-P",
            Path(__file__).with_name("forker.py"),
        ]
        with (
            open(self.stack.root / "pipe.log", "w") as log,
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True) as forker,
        ):
            yield send

    def drag(self):
        rng = random.Random(2)
        while not self.done.wait(0.3):
            with suppress(IMAPClientError, OSError, KeyError), self.stack.imap() as imap:
                imap.select_folder("INBOX")
                for uid in imap.search("UNSEEN")[-1:]:
                    raw = imap.fetch([uid], ["BODY.PEEK[]"])[uid][b"BODY[]"] or b""
                    if counting.NUMBER.search(raw) and wire.identity(raw) not in self.tried:
                        self._move(imap, uid, raw, rng.choice(site.DRAGGED_TO))

    def _move(self, imap, uid, raw, folder):
        """mailsort may have moved it first, and then the server has no new UID to tell."""
        self.tried.add(identity := wire.identity(raw))
        # Unread mail with no verdict record, as when the disk was full, is like a rule's.
        imap.add_flags([uid], [SEEN])
        imap.move([uid], folder)
        if imap._imap.untagged_responses.get("COPYUID"):
            self.dragged[identity] = folder

    def break_things(self):
        try:
            faults.overflow_and_move_at_once(self)
            while not self.done.is_set():
                for fault in self.rng.sample(self._kinds, len(self._kinds)):
                    self.done.wait(self.rng.uniform(0.1, min(len(self.sent) / 400, 5)))
                    with fault(self):
                        self.done.wait(self.rng.uniform(0.2, 1.5))
                    self.faults[fault.__name__] += 1
                    self.stack.flush()
        finally:
            self.done.set()
