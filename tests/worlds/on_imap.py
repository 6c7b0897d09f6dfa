"""Mail is sorted after it arrives. The user has an IMAP client, and so has the admin's tool."""

import shutil
from collections import Counter

from mailsort.mail import wire
from tests.worlds.world import World

_RESTORE_SECONDS = 3600  # before the user is back at their mail


class ImapWorld(World):
    def __init__(self, home, sink, seed):
        self._actions = {}
        super().__init__(home, sink, seed)

    def second_installation(self):
        laptop = self.ana.home.elsewhere()
        laptop.tell("forward Invoices: books@remote.example")
        return laptop

    def second_daemon(self):
        """It wakes, and sees the new mail first."""
        self.sync()
        self.deliver()
        with self.only_new_mail_moving():
            self.second.learn()

    def choose(self, name, action):
        self._actions[name] = action

    def chosen_for(self, name):
        return self._actions.get(name, "")

    def attend(self, box):
        box.learn()

    def arrive(self, raw):
        self.ana.arrive(raw)

    def store_undated(self, raw):
        self.ana.imap.append("INBOX", raw)

    def move(self, raw, source, target, by_upload):
        ana = self.ana
        uid, _, held = self.rng.choice([copy for name, copy in ana.copies(raw) if name == source])
        ana.imap.select_folder(source)
        if target and not by_upload:
            ana.imap.move([uid], target)
            return
        if target:
            ana.put(target, held)
        ana.imap.delete_messages([uid])
        ana.imap.expunge([uid])

    def rename_folder(self, old, new):
        self.ana.rename(old, new)
        self._actions[new] = self._actions.pop(old, "")

    def empty(self, name):
        self.ana.imap.select_folder(name)
        self.ana.imap.delete_messages(self.ana.imap.search())
        self.ana.imap.expunge()
        self.ana.imap.select_folder("INBOX")

    @property
    def _files(self):
        return self.ana.home.server.root / "homes" / self.ana.login

    def back_up(self):
        self.sync()  # or the second daemon would rightly sort what a restore brings back unsorted
        files = self.ana.home.root / f"backup {len(self.backups)}"
        shutil.copytree(self._files, files)
        held = {name: self.ana.held_in(name) for name in self.folders()}
        self.backups.append((files, held, dict(self._actions)))

    def restore(self):
        """The server's files; or by uploads, of what is missing or of all, a folder at a time."""
        self.sync()
        files, held, actions = self.rng.choice(self.backups)
        how, is_slow = (
            self.rng.choice(["missing", "beside", "over", "files"]),
            self.rng.random() < 0.3,
        )
        self.log.append(f"{files.name} {how}, slow {is_slow}")
        if how == "files":
            self._put_back(files)
            self._actions = dict(actions)
        for name in sorted(held.keys() & self.folders()) if how != "files" else ():
            if how == "over":
                self.empty(name)
            there = Counter(map(wire.identity, self.ana.held_in(name)))
            for raw in held[name]:
                if how != "missing" or not there[wire.identity(raw)]:
                    self.ana.put(name, raw)
            if is_slow:
                self.sync()
        self.sync()
        self.ana.clock += _RESTORE_SECONDS

    def _put_back(self, files):
        owner = self._files.stat()
        self.ana.imap.logout()
        shutil.rmtree(self._files)
        shutil.copytree(files, self._files)
        for path in (self._files, *self._files.rglob("*")):
            shutil.chown(path, owner.st_uid, owner.st_gid)
        self.ana.reconnect()

    def lend_address(self):
        """To someone with the same folders, who is sent much of the same mail."""
        self.sync()
        ana, login = self.ana, self.ana.login
        theirs = [
            (name, self.trace() + raw) for name in self.folders() for raw in ana.held_in(name)
        ]
        ana.imap.logout()
        ana.reconnect(ana.home.server.new_login())
        for name, raw in theirs:
            ana.put(name, raw)
        assert ana.learn().history() == [] and not ana.preferences.actions, self.log
        ana.imap.logout()
        ana.reconnect(login)
        self.sync()
