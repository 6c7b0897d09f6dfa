"""One soak run: a sender, an IMAP client and a stream of faults side by side, then the count."""

import json
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from imapclient.exceptions import IMAPClientError

from mailsort.learn.examples import Origin
from mailsort.mail import wire
from mailsort.state import spool
from mailsort.state.ledger import opened
from tests.soak import faults
from tests.support import mail, servers
from tests.support.daemon import AS_USER
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB

HOOKS = ("milter", "sieve", "lmtp", "pipe")
COMMANDS = 20
NUMBER = re.compile(rb"^X-Soak: (\d+)", re.M)


def soak(hook, filed, sent, moved_at_once, seed=0):
    run = Run(hook, filed, sent, moved_at_once, seed)
    wiring = "milter" if hook in ("milter", "sieve") else "lmtp"
    with servers.running(wiring, prepare=run.prepare, disk=faults.own_disk) as stack:
        try:
            with ThreadPoolExecutor() as pool:
                for job in [pool.submit(job) for job in (run.send, run.drag, run.break_things)]:
                    job.result()
            return run.count()
        except BaseException:
            print(stack.logs())
            raise


class Run:
    def __init__(self, hook, filed, sent, moved_at_once, seed):
        self.hook, self.filed, self.moved_at_once = hook, filed, moved_at_once
        self.sent = [b"X-Soak: %d\n%s" % pair for pair in enumerate(sent)]
        self.rng, self.done = random.Random(seed), threading.Event()
        self.accepted, self.dragged, self.faults = [], {}, Counter()

    def prepare(self, stack):
        self.stack, home = stack, stack.home
        self.ana, self.bob, self.dee = map(home.box, (ANA, BOB, "dee@example.org"))
        home.configure(
            forward={"relay": f"127.0.0.1:{stack.sink.port}", "per_hour": 10**6},
            learning={"poll_seconds": 1},
        )
        if self.hook == "sieve":
            stack.postconf("-e", "smtpd_milters =")
        for box in (self.ana, self.bob):
            for folder, raw in self.filed:
                box.put(folder, raw)
        for number in range(self.moved_at_once):
            self.dee.put(
                "Before",
                b"Message-ID: <%d@soak>\n%s"
                % (number, self.filed[number % len(self.filed)][1][:3000]),
            )
        for name in ("Dragged 1", "Dragged 2", "Keywords"):
            self.ana.folder(name)
        self.sizes = Counter(folder for folder, _ in self.filed if folder not in ("INBOX", "Junk"))
        self.ana.tell(f"forward {self.sizes.most_common(1)[0][0]}: out@remote.example")
        self.commands_to = self.ana.secret_address
        self.bob.learn(), self.dee.learn()
        servers.shell(*home.command("backup", stack.root / "backup", BOB))

    def send(self):
        """Every tenth message also goes to Bob. The pace leaves time for each fault to happen."""
        rng, every = random.Random(1), len(self.sent) // COMMANDS
        try:
            with self._piping(rng) if self.hook == "pipe" else self._smtp() as send:
                for number, raw in enumerate(self.sent):
                    to = [ANA, BOB] if number % 10 == 0 else [ANA]
                    send(raw, to)
                    self.accepted += [(number, address) for address in to]
                    if number % every == 0 and number // every < COMMANDS:
                        send(mail.written(f"add Keywords: soak{number}word"), [self.commands_to])
                    while len(self.faults) < len(faults.FAULTS) * number // len(self.sent):
                        assert not self.done.wait(0.05)
        finally:
            self.done.set()

    @contextmanager
    def _smtp(self):
        def send(raw, to):
            assert not client.sendmail("kim@remote.example", to, mail.crlf(raw))
            if len(self.accepted) % 50 == 0:
                wait_until(lambda: len(self.stack.queued()) < 300 or self.stack.flush(), 600)
                client.close()  # a session that has lost its milter goes on without it
                client.connect("127.0.0.1", self.stack.smtp_port)
                client.ehlo()

        with self.stack.smtp() as client:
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
        """A move that the server did not confirm is not counted."""
        rng = random.Random(2)
        while not self.done.wait(0.3):
            with suppress(IMAPClientError, OSError, KeyError), self.stack.imap() as imap:
                imap.select_folder("INBOX")
                for uid in imap.search("UNSEEN")[-1:]:
                    raw = imap.fetch([uid], ["BODY.PEEK[]"])[uid][b"BODY[]"]
                    if raw and NUMBER.search(raw) and wire.identity(raw) not in self.dragged:
                        imap.move([uid], folder := f"Dragged {rng.randint(1, 2)}")
                        self.dragged[wire.identity(raw)] = folder

    def break_things(self):
        try:
            faults.overflow_and_move_at_once(self)
            while not self.done.is_set():
                for fault in self.rng.sample(faults.FAULTS, len(faults.FAULTS)):
                    self.done.wait(self.rng.uniform(0.1, min(len(self.sent) / 400, 5)))
                    with fault(self):
                        self.done.wait(self.rng.uniform(0.2, 1.5))
                    self.faults[fault.__name__] += 1
                    self.stack.flush()
        finally:
            self.done.set()

    def count(self):
        wait_until(lambda: not self.stack.queued() or self.stack.flush() or time.sleep(0.5), 900)
        copies, altered, sorted_ = Counter(), 0, 0
        for box in (self.ana, self.bob):
            for _, entry in box.files():
                if found := NUMBER.search(raw := entry.path.read_bytes()):
                    copies[int(found[1]), box.address] += 1
                    altered += not mail.lf(raw).endswith(self.sent[int(found[1])])
                    sorted_ += bool(wire.folder_field(raw) not in ("", "INBOX"))
        with suppress(AssertionError):  # the daemon must catch up by itself
            wait_until(lambda: not any(self._missing().values()) or time.sleep(1), 120)
        return {
            "copies accepted": len(self.accepted),
            "lost": sum(not copies[copy] for copy in self.accepted),
            "altered": altered,
            "duplicated": sum(copies.values()) - len(copies),
            "moved out of INBOX": sorted_,
            "drags": len(self.dragged),
            "forwards": len(self.stack.sink.mail),
            **self._missing(),
            "faults": sum(self.faults.values()),
        }

    def _missing(self):
        arrived = {wire.identity(sent.content) for sent in self.stack.sink.mail}
        with opened(self.ana.user) as ledger:
            names = {folder.id: folder.name for folder in ledger.folders.present()}
            taught = {(e.identity, names.get(e.folder)) for e in ledger.messages.examples()}
            owed = {
                found.record.identity
                for found in ledger.verdicts.since(0)
                if found.record.verdict.forward_to and found.outcome == "obeyed"
            }
            missing = {
                "drags lost": len(self.dragged.items() - taught),
                "commands lost": COMMANDS - len(ledger.preferences.votes),
                "forwards lost": len(owed - arrived) + len(spool.outbox(self.ana.user).waiting()),
            }
        with opened(self.dee.user) as ledger:
            moved = sum(example.origin == Origin.BULK for example in ledger.messages.examples())
            return missing | {"bulk moves lost": len(ledger.messages.with_text()) - moved}
