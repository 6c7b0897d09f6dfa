"""Real drags, among all that looks like them. MAILSORT_SEEDS=500 tries more seeds."""

import os
import random
import re
import shutil
from collections import Counter

import pytest

from mailsort import sync
from mailsort.hooks import pipe
from mailsort.mail import wire
from mailsort.mailbox.maildir import delivery, places
from mailsort.state.ledger import opened
from mailsort.training import Taught
from tests.support import mail
from tests.support.home import DAY, FILED

SEEDS = sorted({*range(int(os.environ.get("MAILSORT_SEEDS", 3))), 10, 20, 246})
STEPS = 50
KINDS = ("invoice", "travel", "project", "personal", "newsletter")
SPECIAL = ("INBOX", "Junk", "Archive", "Trash")
CHOSEN = {"Travel": "discard", "Invoices": "forward"}
TAG = "chosen-action"  # a file that goes wherever its folder goes, and that mailsort does not read


def subject_of(raw):
    return wire.first_field(raw, "subject")


class World:
    """One user's mailbox, and the truth about what they have done in it."""

    def __init__(self, home, seed):
        self.rng, self.ana = random.Random(seed), home.box()
        self.mail, self.backups, self.log = [], [], []
        self.drags = []  # the subject of each real one
        self.unseen = set()  # mail that something has happened to since the last sync
        for kind, name in (FILED | {"newsletter": "Junk"}).items():
            for _ in range(5):
                self.ana.put(name, self.trace() + self.new_message(kind))
        for name in SPECIAL:
            self.ana.folder(name)
        for name, action in CHOSEN.items():
            (self.ana.path(name) / TAG).write_text(action)
        self.ana.confirmed("discard Travel\nforward Invoices: books@remote.example")
        self.back_up()

    def new_message(self, kind):
        subject = f"Subject: {kind} {len(self.mail)}".encode()
        self.mail.append(re.sub(rb"(?m)^Subject: .*", subject, mail.of_kind(kind)))
        return self.mail[-1]

    def trace(self):
        return f"Received: by mx.example.org id {self.rng.getrandbits(64)}\n".encode()

    def folders(self):
        return sorted(places.folders(self.ana.place))

    def destinations(self):
        return [name for name in self.folders() if name not in ("Archive", "Trash")]

    def new_name(self):
        return f"Folder {len(self.log)}"

    def some_message(self):
        """One whose whereabouts mailsort has seen, as it would have within a second or two."""
        raw = self.rng.choice(self.mail)
        if raw in self.unseen:
            self.sync()
        self.unseen.add(raw)
        return raw, sorted(self.ana.copies(raw), key=lambda copy: (copy[0], copy[1].file_name))

    def sync(self):
        self.log.append("sync")
        self.unseen.clear()
        with sync.synced(self.ana.home.config, self.ana.user, self.ana.now) as account:
            entries, taught = account.ledger.history.latest(), Taught.read(account.ledger)
        subjects = {wire.identity(raw): subject_of(raw) for raw in self.mail}
        recorded = Counter(subjects[one] for entry in entries for one in entry.before.memories)
        real = Counter(self.drags)
        assert recorded == real, (recorded - real, real - recorded, self.log[-8:])
        for action in taught.in_force.actions:
            tag = self.ana.path(taught.folders[action.folder].name) / TAG
            assert tag.exists() and tag.read_text() == action.kind, self.log

    def learn(self):
        self.sync()
        self.ana.learn()

    def deliver(self):
        raw = self.new_message(self.rng.choice(KINDS))
        self.unseen.add(self.ana.deliver(raw))

    def deliver_again(self):
        self.ana.deliver(self.some_message()[0])

    def deliver_again_by_a_rule(self):
        raw = self.trace() + self.some_message()[0]
        self.ana.put(self.rng.choice(self.folders()), raw, read=self.rng.random() < 0.5)

    def drag(self):
        raw, copies = self.some_message()
        sources = [copy for copy in copies if copy[0] in self.destinations()]
        targets = sorted(set(self.destinations()) - {name for name, _ in copies})
        if not (sources and targets):
            return
        (source, entry), target = self.rng.choice(sources), self.rng.choice(targets)
        if source == "Junk" and len(copies) == 1 and self.rng.random() < 0.5:
            target = "Archive"
        path = self.ana.path(target) / "cur" / f"{delivery.unique_name()}:2,S"
        self.drags.append(subject_of(raw))
        by_upload = self.rng.random() < 0.4
        self.log.append(f"{self.drags[-1]}: {source} to {target}, upload {by_upload}")
        if not by_upload:
            entry.path.rename(path)
            return
        path.write_bytes(entry.path.read_bytes())
        entry.path.unlink()

    def delete(self):
        _, copies = self.some_message()
        if copies:
            _, entry = self.rng.choice(copies)
            if self.rng.random() < 0.5:
                entry.path.unlink()
            else:
                entry.path.rename(self.ana.path("Trash") / "cur" / f"{delivery.unique_name()}:2,S")

    def rename(self):
        self.sync()
        name = self.rng.choice([name for name in self.folders() if name not in SPECIAL])
        self.deliver()
        self.ana.path(name).rename(self.ana.path(self.new_name()))
        if self.rng.random() < 0.3:
            self.ana.folder(name)
        self.deliver()
        self.sync()

    def jump_clock(self):
        self.ana.clock = self.rng.choice([0, 0, 0.1, 2, 30, 400, -1, -30]) * DAY

    def back_up(self):
        self.backups.append(self.ana.home.root / f"backup {len(self.backups)}")
        copy = self.rng.choice([shutil.copy, shutil.copy2, os.link])
        shutil.copytree(self.ana.root, self.backups[-1], copy_function=copy)

    def restore(self):
        """Beside the mail that is there or in its place; at once, or a folder at a time."""
        self.sync()
        backup, how = self.rng.choice(self.backups), self.rng.choice(["beside", "over", "afresh"])
        copy, is_slow = self.rng.choice([shutil.copy, os.link]), self.rng.random() < 0.3
        self.log.append(f"{backup.name} {how} by {copy.__name__}")
        if how == "afresh":
            shutil.rmtree(self.ana.root)
            shutil.copytree(backup, self.ana.root, copy_function=copy)
        for name in self.folders() if how != "afresh" else ():
            saved = backup / self.ana.path(name).relative_to(self.ana.root)
            if saved.exists():
                self.restore_folder(saved, self.ana.path(name), copy, how == "over")
                if is_slow:
                    self.sync()
        self.sync()

    def restore_folder(self, saved, folder, copy, is_emptied):
        for box in ("cur", "new"):
            for path in (folder / box).iterdir() if is_emptied else ():
                path.unlink()
            for path in (saved / box).iterdir():
                if not (folder / box / path.name).exists():
                    copy(path, folder / box / path.name)

    def resync(self):
        """Folders lose their mail, or vanish, and get it back under new file names."""
        self.sync()
        for name in self.rng.sample(self.folders(), 3):
            path, held = self.ana.path(name), self.ana.held_in(name)
            tag = (path / TAG).read_text() if (path / TAG).exists() else ""
            if name != "INBOX" and self.rng.random() < 0.5:
                shutil.rmtree(path)
            for found, entry in self.ana.files():
                if found == name:
                    entry.path.unlink()
            self.log.append(name)
            if self.rng.random() < 0.5:
                self.sync()
            self.ana.folder(name)
            for raw in held:
                self.ana.put(name, raw)
            if tag:
                (path / TAG).write_text(tag)
        self.sync()

    def lend_address(self):
        """To someone with the same folders, who is sent much of the same mail."""
        self.sync()
        held, away = self.ana.files(), self.ana.home.root / "away"
        theirs = [(name, self.trace() + entry.path.read_bytes()) for name, entry in held]
        self.ana.root.rename(away)
        other = self.ana.home.box()
        for name, raw in theirs:
            other.put(name, raw)
        assert other.learn().history() == [] and not other.preferences.actions, self.log
        shutil.rmtree(other.root)
        self.rng.choice([shutil.move, shutil.copytree])(away, self.ana.root)
        shutil.rmtree(away, ignore_errors=True)
        self.sync()


WEIGHTS = {
    World.drag: 12,
    World.sync: 5,
    World.deliver: 4,
    World.deliver_again: 3,
    World.deliver_again_by_a_rule: 3,
    World.delete: 3,
    World.restore: 2,
    World.resync: 2,
    World.rename: 2,
    World.jump_clock: 2,
    World.back_up: 1,
    World.learn: 1,
    World.lend_address: 0.5,
}


@pytest.mark.parametrize("seed", SEEDS)
def test_history_holds_exactly_the_real_drags_and_no_action_moves(home, sink, monkeypatch, seed):
    monkeypatch.setattr(pipe, "_follow_up", lambda *_: None)
    world = World(home, seed)
    for step in world.rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        world.log.append(step.__name__)
        step(world)
    world.sync()
    with opened(world.ana.user) as ledger:
        assert world.drags and len(ledger.preferences.actions) == len(CHOSEN)
