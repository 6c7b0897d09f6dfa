"""A user who can be asked for every kind of change, and all that a change may alter."""

import copy
import shutil
from typing import get_args

from mailsort import sync
from mailsort.commands import command as commands
from mailsort.commands.context import Context
from mailsort.commands.session import Session
from mailsort.learn.examples import INBOX
from mailsort.learn.preferences import Rule
from mailsort.mail import wire
from mailsort.mail.keyword import Keyword
from mailsort.training import publish
from tests.support import mail
from tests.support.home import Home
from tests.support.piles import Pile

KINDS = get_args(commands.Changing)
MAP, PEST = Keyword("", "map"), Keyword("from", "pest@pests.example")


class Steered:
    def __init__(self, home):
        self.box = box = home.box().fill()
        Pile(box)
        box.folder("Choir")
        self.ladder = box.put("INBOX", mail.written("Loft ladder", "It has come"), read=False)
        box.put("INBOX", mail.written("Ferry voucher", "Enclosed"), read=False)
        box.learn().tell(
            "always Travel: subject:voucher\nadd Travel: map\nforward Choir: me@remote.example\n"
            "block pest@pests.example\npause Choir"
        )
        self.ids = {
            folder.name: folder.id for folder in self.read(lambda ledger: ledger.folders.present())
        }

    def commands(self):
        """One of each kind, by its class. Each alters something."""
        travel, choir, ladder = self.ids["Travel"], self.ids["Choir"], wire.identity(self.ladder)
        invoice = wire.identity(self.box.held_in("Invoices")[0])
        every = [
            commands.AddKeywords(choir, ((Keyword("", "alto"), None),)),
            commands.SetWeights(travel, ((MAP, 1.5),)),
            commands.RaiseKeywords(travel, (MAP,)),
            commands.LowerKeywords(travel, (MAP,)),
            commands.RemoveKeywords(travel, (MAP, Keyword("subject", "voucher"))),
            commands.MakeRule(Rule(choir, True, (Keyword("subject", "voucher"),)), ladder),
            commands.Block((Keyword("from", "@bills.example"),)),
            commands.Unblock((PEST,)),
            commands.Belongs(INBOX, invoice),
            commands.Forget(invoice),
            commands.Undo(),
            commands.Sweep(),
            commands.Suggest(),
            commands.Forward(travel, "me@remote.example"),
            commands.Discard(travel),
            commands.Keep(choir),
            commands.SetTidy(300 * 86400),
            commands.SetCaution("high"),
            commands.SetJunk(True),
            commands.SetDigest("weekly"),
            commands.UseProfile("linear"),
            commands.Pause(),
            commands.Resume(choir),
            commands.Start(),
            commands.NewAddress(),
        ]
        return {type(command): command for command in every}

    def copy_to(self, root):
        """The same user in another installation."""
        other = copy.copy(self)
        for name in ("mail", "state"):
            shutil.copytree(self.box.home.root / name, root / name)
        other.box = Home(root).box().learn()
        return other

    def run(self, asker, *given):
        box = self.box
        with sync.synced(box.home.config, box.user, box.now) as account:
            session = Session(Context(account), asker)
            said = [outcome for command in given for outcome in session.run(command)]
            said += session.closing()
            sync.finish_moves(account)
            publish(account.ledger, account.config, account.user)
        return said

    def read(self, reading):
        with sync.synced(self.box.home.config, self.box.user, self.box.now) as account:
            return reading(account.ledger)

    def state(self):
        return self.read(_state)


def code_in(said):
    """Of the change that waits, or None."""
    return next((one.code for one in reversed(said) if getattr(one, "code", "")), None)


def _state(ledger):
    folders = [known for known in ledger.folders.known() if known.present]
    messages = ledger.messages.with_text()
    return {
        "preferences": ledger.preferences,
        "secret": ledger.secret,
        "folders": {known.folder.id: (known.folder.name, known.doubt) for known in folders},
        "mail": {known.folder.id: ledger.folders.mail_in(known.folder.id) for known in folders},
        "memories": {one.identity: ledger.messages.memory(one.identity) for one in messages},
        "placed": {one.identity for one in messages if one.placed},
        "history": [entry.id for entry in ledger.history.latest()],
    }
