"""Mail is sorted at delivery, and the user and the admin work on its files."""

import os
import shutil

from mailsort import sync
from mailsort.mailbox.maildir import delivery
from tests.support.home import Home
from tests.worlds.world import World

_TAG = "chosen-action"  # a file that goes wherever its folder goes, and that mailsort does not read


class MaildirWorld(World):
    def second_installation(self):
        (root := self.ana.home.root / "second").mkdir()
        other = Home(root)
        other.configure(maildir=self.ana.home.config.maildir)
        return other.box()

    def second_daemon(self):
        self.second.learn()
        self.unseen.add(self.second.deliver(self.new_message("invoice")))

    def choose(self, name, action):
        (self.ana.path(name) / _TAG).write_text(action)

    def chosen_for(self, name):
        tag = self.ana.path(name) / _TAG
        return tag.read_text() if tag.exists() else ""

    def attend(self, box):
        with sync.synced(box.home.config, box.user, box.now):
            pass

    def arrive(self, raw):
        self.ana.deliver(raw)

    def store_undated(self, raw):
        self.ana.put("INBOX", raw, read=False)

    def move(self, raw, source, target, by_upload):
        path = self.rng.choice(sorted(e.path for name, e in self.ana.copies(raw) if name == source))
        new = target and self.ana.path(target) / "cur" / f"{delivery.unique_name()}:2,S"
        if new and not by_upload:
            path.rename(new)
            return
        if new:
            new.write_bytes(path.read_bytes())
        path.unlink()

    def rename_folder(self, old, new):
        self.ana.rename(old, new)

    def empty(self, name):
        for found, entry in self.ana.files():
            if found == name:
                entry.path.unlink()

    def back_up(self):
        self.backups.append(self.ana.home.root / f"backup {len(self.backups)}")
        copy = self.rng.choice([shutil.copy, shutil.copy2, os.link])
        shutil.copytree(self.ana.root, self.backups[-1], copy_function=copy)

    def restore(self):
        """Beside the mail that is there or in its place; at once, or a folder at a time."""
        self.sync()
        backup, how = self.rng.choice(self.backups), self.rng.choice(["beside", "over", "afresh"])
        if (
            how == "afresh"
            and 2 * len(list(backup.glob("**/[cn][ue][rw]/*"))) < len(self.mail) + 20
        ):
            how = "over"  # with under half of the mail, it would count as a new owner's mailbox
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
