"""`mailsort demo`: the whole loop with the real daemon, on a throwaway mailbox."""

import random
import smtplib
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mailsort import config as settings
from mailsort import mailbox
from mailsort.demo import invented
from mailsort.errors import Problem
from mailsort.feedback import queue
from mailsort.feedback.replies import render
from mailsort.mail.message import read
from mailsort.mailbox import users
from mailsort.mailbox.protocol import INBOX_REF, Fetched
from mailsort.sorter import Sorter
from mailsort.state import filters
from mailsort.verdict import percent

# Each kind of mail that Ana has: its folder, and how many messages.
_MAILBOX = {
    "invoice": ("Invoices", 15),
    "travel": ("Travel", 15),
    "project": ("Work/Project", 15),
    "personal": ("INBOX", 15),
    "ad": ("INBOX", 15),
    "payment": ("INBOX", 12),
    "statement": ("INBOX", 4),
    "newsletter": ("INBOX", 3),
}
_DAYS = 15  # over which it came
_PATIENCE_SECONDS = 60


def demo(has_model: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="mailsort-demo-") as scratch:
        tour, total = _Tour(Path(scratch), has_model), sum(count for _, count in _MAILBOX.values())
        print(f"1. An invented mailbox for {invented.USER}, with {total} messages in")
        print("   INBOX, Invoices, Travel and Work/Project. The daemon starts, and learns it.")
        with tour.daemon():
            print("\n2. New mail arrives over LMTP.")
            tour.send("invoice", "travel", "project", "personal", "newsletter", "stranger")
            print("\n3. Ana makes a folder, Garden, and drags three newsletters there.")
            print("   The next one follows them.")
            tour.drag_newsletters(3, "Garden")
            tour.send("newsletter")
            print("\n4. Other mail has piled up in INBOX. Ana asks for folders, and confirms.\n")
            tour.tell(tour.tell("suggest").rpartition("You can send: ")[2])
            print("5. The shop's next ad is filed. Its sign-in code is urgent, and stays.")
            tour.send("ad", "code")
            print("\n6. A correction: Ana wants to see her bank's statements, and says so.")
            subject = tour.send("statement")
            print()
            tour.tell(f"belongs INBOX: {subject}")
            print("   The next statement stays. The bank's other mail is filed as before.")
            tour.send("statement", "payment")
            print("\n7. Ana makes a folder, Choir, and gives it a keyword.\n")
            tour.make_folder("Choir")
            tour.tell("add Choir: rehearsal")
            tour.send("stranger")
    print("\nThe mailbox is deleted. To try mailsort on your own: mailsort evaluate ~/Maildir")


class _Tour:
    def __init__(self, scratch: Path, has_model: bool) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = spare.getsockname()[1]
        self._path, self._rng = scratch / "config.toml", random.Random(1)
        self._path.write_text(
            f"state_dir = '{scratch}/state'\nmaildir = '{scratch}/mail/{{user}}'\n"
            f"[sorting]\nlanguage_model = {str(has_model).lower()}\n"
            f"[learning]\ndoveadm = []\n[lmtp]\nlisten = '127.0.0.1:{self._port}'\n"
        )
        self._config = settings.load(self._path)
        (scratch / "mail" / invented.USER).mkdir(parents=True)
        self._user = users.find(self._config, invented.USER)
        self._mailbox = mailbox.of(self._config, self._user)
        for kind, (name, count) in _MAILBOX.items():
            for number in range(count):
                when = time.time() - (1 + _DAYS * number / count) * 86400
                raw = invented.message(kind, self._rng, when)
                self._mailbox.append(self._mailbox.create(name), [raw], read=True, arrived=when)

    @contextmanager
    def daemon(self) -> Iterator[None]:
        command = [sys.executable, "-P", "-m", "mailsort", "--config", str(self._path), "serve"]
        log = self._path.with_name("log")
        with log.open("wb") as file, subprocess.Popen(command, stderr=file) as process:
            try:
                self._wait(lambda: self._user.filter_path.exists() or process.poll() is not None)
                if process.poll() is not None:
                    raise Problem(f"The daemon ended early:\n{log.read_text()}")
                yield
            finally:
                process.terminate()

    def send(self, *kinds: str) -> str:
        """Returns the subject of the last."""
        return [self._send(kind) for kind in kinds][-1]

    def _send(self, kind: str) -> str:
        raw = invented.message(kind, self._rng, time.time())
        message, before = read(raw), self._copies()
        verdict = Sorter(self._config, filters.Cache()).classify(self._user, raw)
        with smtplib.LMTP("127.0.0.1", self._port, "localhost") as client:
            client.sendmail(message.sender, [invented.USER], raw.replace(b"\n", b"\r\n"))
        [folder] = [name for ref, name in self._copies().items() if ref not in before]
        print(f'   "{message.subject}" from {message.sender} -> {folder}')
        print(f"       {verdict.explanation} Confidence: {percent(verdict.confidence)}.")
        if verdict.basis != "strange":
            print(f"       Reasons: {', '.join(reason.term for reason in verdict.reasons[:4])}")
        return message.subject

    def drag_newsletters(self, count: int, name: str) -> None:
        copies = self._mailbox.fetch(INBOX_REF, self._refs(INBOX_REF))
        letters = [c.ref for c in copies if isinstance(c, Fetched) and b"Garden Letter, " in c.raw]
        self._mailbox.move(INBOX_REF, self._mailbox.create(name), letters[-count:])
        self._wait(lambda: filters.load(self._user).model.dragged.sum() == count)

    def make_folder(self, name: str) -> None:
        self._mailbox.create(name)

    def tell(self, command: str) -> str:
        reply = render.text(queue.tell(self._config, self._user, command, time.time()).page)
        print("".join(f"   | {line}\n" for line in reply.splitlines()))
        return reply

    def _refs(self, folder: str) -> list[str]:
        return [copy.ref for copy in self._mailbox.changes(folder, "").copies or ()]

    def _copies(self) -> dict[str, str]:
        """The folder of each."""
        folders = self._mailbox.folders()
        return {ref: folder.name for folder in folders for ref in self._refs(folder.ref)}

    def _wait(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_done():
            if time.monotonic() > deadline:
                raise Problem(
                    f"The daemon did not learn:\n{self._path.with_name('log').read_text()}"
                )
            time.sleep(0.05)
