"""The events, and what must hold after each sync. A subclass acts on its kind of mailbox."""

import random
import re
from collections import Counter
from contextlib import contextmanager

from mailsort.mail import wire
from mailsort.state.ledger import opened
from mailsort.training import Taught
from tests.support import mail
from tests.support.home import DAY, FILED

KINDS = ("invoice", "travel", "project", "personal", "newsletter")
SPECIAL = ("INBOX", "Junk", "Archive", "Trash")
CHOSEN = {"Travel": "discard", "Invoices": "forward"}
WEIGHTS = {
    "drag": 12, "sync": 5, "deliver": 4, "deliver_again": 3, "deliver_again_by_a_rule": 3,
    "delete": 3, "restore": 2, "resync": 2, "rename": 2, "jump_clock": 2, "back_up": 1, "learn": 1,
    "lend_address": 0.5, "upload": 2, "flag": 2, "downtime": 1, "second_daemon": 3,
}  # fmt: skip


def subject_of(raw):
    return wire.first_field(raw, "subject")


class World:
    def __init__(self, home, sink, seed):
        self.rng, self.ana, self.sink = random.Random(seed), home.box(), sink
        self.mail, self.backups, self.log = [], [], []
        self.drags = []  # the subject of each real one
        self.unseen = set()  # mail that something has happened to since the last sync
        self.new = set()  # subjects of the mail that mailsort may still move
        self.never_new = set()  # and of the mail that it must not forward
        for kind, name in (FILED | {"newsletter": "Junk"}).items():
            for _ in range(5):
                self.ana.put(name, self.trace() + self.new_message(kind))
        for name in SPECIAL:
            self.ana.folder(name)
        for name, action in CHOSEN.items():
            self.choose(name, action)
        self.ana.confirmed("discard Travel\nforward Invoices: books@remote.example")
        self.ana.learn()
        self.second = self.second_installation().learn()
        self.back_up()

    def run(self, steps):
        for step in self.rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=steps):
            self.log.append(step)
            getattr(self, step)()
        self.learn()

    def new_message(self, kind):
        subject = f"Subject: {kind} {len(self.mail)}".encode()
        self.mail.append(re.sub(rb"(?m)^Subject: .*", subject, mail.of_kind(kind)))
        return self.mail[-1]

    def trace(self):
        old = "Mon, 2 Jun 2025 09:00:00 +0000"
        return f"Received: by mx.example.org id {self.rng.getrandbits(64)}; {old}\n".encode()

    def folders(self):
        return sorted(self.ana.names())

    def destinations(self):
        return [name for name in self.folders() if name not in ("Archive", "Trash")]

    def some_message(self):
        """One whose whereabouts mailsort has seen, as it would have within a second or two."""
        raw = self.rng.choice(self.mail)
        if raw in self.unseen:
            self.sync()
        self.unseen.add(raw)
        return raw, self.ana.where(raw)

    @contextmanager
    def only_new_mail_moving(self):
        before = self._older_mail()
        yield
        after = self._older_mail()
        assert after == before, (before - after, after - before, self.log[-8:])

    def _older_mail(self):
        held = (
            (name, subject_of(raw)) for name in self.folders() for raw in self.ana.held_in(name)
        )
        return Counter(one for one in held if one[1] not in self.new and "mailsort" not in one[1])

    def recorded_drags(self, box):
        subjects = {wire.identity(raw): subject_of(raw) for raw in self.mail}
        with opened(box.user) as ledger:
            entries = ledger.history.latest()
        return Counter(subjects[one] for entry in entries for one in entry.before.memories)

    def sync(self):
        self.log.append("sync")
        with self.only_new_mail_moving():
            self.attend(self.ana)
        self.unseen.clear()
        self.new.clear()
        recorded, real = self.recorded_drags(self.ana), Counter(self.drags)
        assert recorded == real, (recorded - real, real - recorded, self.log[-8:])
        with opened(self.ana.user) as ledger:
            taught = Taught.read(ledger)
        for action in taught.in_force.actions:
            assert self.chosen_for(taught.folders[action.folder].name) == action.kind, self.log

    def learn(self):
        self.sync()
        self.ana.learn()
        forwarded = Counter(subject_of(one.content) for one in self.sink.mail)
        assert set(forwarded.values()) <= {1} and not self.never_new & set(forwarded), self.log

    def deliver(self):
        raw = self.new_message(self.rng.choice(KINDS))
        self.arrive(raw)
        self.unseen.add(raw)
        self.new.add(subject_of(raw))
        return raw

    def deliver_again(self):
        raw, _ = self.some_message()
        self.arrive(raw)
        self.new.add(subject_of(raw))
        self.never_new.discard(subject_of(raw))

    def deliver_again_by_a_rule(self):
        raw = self.trace() + self.some_message()[0]
        self.ana.put(self.rng.choice(self.folders()), raw, read=self.rng.random() < 0.5)

    def upload(self):
        for _ in range(3):
            raw = self.new_message(self.rng.choice(KINDS))
            self.store_undated(self.trace() + raw)
            self.unseen.add(raw)
            self.never_new.add(subject_of(raw))

    def flag(self):
        self.ana.flag(raw := self.deliver())
        self.new.discard(subject_of(raw))

    def downtime(self):
        self.sync()
        self.ana.clock += DAY
        for step in (self.deliver, self.upload, self.flag, self.deliver, self.drag):
            step()
        self.sync()

    def drag(self):
        raw, places = self.some_message()
        sources = [name for name in places if name in self.destinations()]
        targets = sorted(set(self.destinations()) - set(places))
        if not (sources and targets):
            return
        source, target = self.rng.choice(sources), self.rng.choice(targets)
        if places == ["Junk"] and self.rng.random() < 0.5:
            target = "Archive"
        self.drags.append(subject_of(raw))
        by_upload = self.rng.random() < 0.4
        self.log.append(f"{self.drags[-1]}: {source} to {target}, upload {by_upload}")
        self.move(raw, source, target, by_upload)

    def delete(self):
        raw, places = self.some_message()
        if places:
            self.move(raw, self.rng.choice(places), self.rng.choice([None, "Trash"]), False)

    def rename(self):
        self.sync()
        name = self.rng.choice([name for name in self.folders() if name not in SPECIAL])
        self.deliver()
        self.rename_folder(name, f"Folder {len(self.log)}")
        if self.rng.random() < 0.3:
            self.ana.folder(name)
        self.deliver()
        self.sync()

    def jump_clock(self):
        self.ana.clock = self.rng.choice([0, 0, 0.1, 2, 30, 400, -1, -30]) * DAY

    def resync(self):
        """Folders lose their mail, or vanish, and get it back as new copies."""
        self.sync()
        for name in self.rng.sample(self.folders(), 3):
            held, action = self.ana.held_in(name), self.chosen_for(name)
            if name != "INBOX" and self.rng.random() < 0.5:
                self.ana.delete_folder(name)
            else:
                self.empty(name)
            self.log.append(name)
            if self.rng.random() < 0.5:
                self.sync()
            self.ana.folder(name)
            for raw in held:
                self.ana.put(name, raw)
            if action:
                self.choose(name, action)
        self.sync()
