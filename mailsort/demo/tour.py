"""`mailsort demo` shows delivery, drags and commands step by step, on an invented mailbox."""

import random
import time

from mailsort.demo import invented, scratch
from mailsort.feedback import queue
from mailsort.feedback.replies import render
from mailsort.mail.message import read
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


def show(has_model: bool) -> None:
    with scratch.installed(has_model) as site:
        tour, total = _Tour(site), sum(count for _, count in _MAILBOX.values())
        print(f"1. An invented mailbox for {invented.USER}, with {total} messages in")
        print("   INBOX, Invoices, Travel and Work/Project. The daemon starts, and learns it.")
        with site.daemon():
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
    def __init__(self, site: scratch.Scratch) -> None:
        self._site, self._rng = site, random.Random(1)
        self._config, self._user, self._mailbox = site.config, site.user, site.mailbox
        for kind, (name, count) in _MAILBOX.items():
            for number in range(count):
                when = time.time() - (1 + _DAYS * number / count) * 86400
                site.put(name, invented.message(kind, self._rng, when), when)

    def send(self, *kinds: str) -> str:
        """Returns the subject of the last."""
        return [self._send(kind) for kind in kinds][-1]

    def _send(self, kind: str) -> str:
        raw = invented.message(kind, self._rng, time.time())
        message, before = read(raw), self._copies()
        verdict = Sorter(self._config, filters.Cache()).classify(self._user, raw)
        self._site.deliver(raw)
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
        self._site.wait(lambda: filters.load(self._user).model.dragged.sum() == count)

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
