"""Every command that a reply suggests is itself accepted, when it is sent as its link sends it."""

from contextlib import contextmanager

import pytest

from mailsort import sync
from mailsort.commands import policy
from mailsort.commands.context import Context
from mailsort.feedback import reading, request, upkeep
from mailsort.feedback.language.asking import Asking
from mailsort.feedback.language.outcomes import NotDone
from mailsort.feedback.language.verbs import VERBS
from mailsort.feedback.replies.wording import page_of
from tests.support import mail
from tests.support.piles import Pile

# In these, {} is a folder.
WITH_A_FOLDER = """
recent | recent {} | recent INBOX | digest now | folders | keywords {} | status | history
why Odd | why choir | why {}: choir | why didn't the choir mail go to {}? | why invoice
belongs INBOX: Odd | belongs {}: choir | belongs {}: invoice | add {}: map, from:@power.example
sweep | sweep {} | pause {} | discard {} | try always {}: from:bob | move bob@example.net to {}
keywords {}x | sweep {}x | add {}x: map | belongs {}x: choir
"""
OTHERS = """
profile rules | use linear | forget invoice | forget Odd | always Travel: from:@example | undo 9
block a@b.example | unblock a@pests.example | tidy after 900 days | caution hihg | pause INBOX
forward Travel: me@remote.example | new adress | suggest more | yes | no | why zebra | put it
move from:bob@example.net to Invoces | move Travel: map | ad Invoces: map | ad Invoices map
add Invoces: "map | forward Invoces: nobody | discard INBXO | udno | udno 2x | set Travel: map
delete Travel: map | tyr confirm | always Travel from:a@b.example | belongs Travel choir
belongs Travle: zebra | why Travle: zebra | why Travle: choir | add Trash: x | nonsense | try swep
"""


def asked(table, folder=""):
    return [
        one.strip().replace("{}", folder) for one in table.strip().replace("\n", "|").split("|")
    ]


@contextmanager
def rehearsal(account, subject, text=""):
    """Runs a mail's commands, and afterwards takes back what they did."""
    found = reading.from_mail(mail.written(subject, text), account.ledger.folders.present())
    with account.ledger.rehearsal():
        yield request.run(Asking(Context(account)), policy.SECRET, found.lines)


def check(account, offer, source):
    for subject, text in ((offer, ""), ("Re: [mailsort] status", offer)):
        found = reading.from_mail(mail.written(subject, text), account.ledger.folders.present())
        assert len(found.lines) == 1, (source, offer)
    with rehearsal(account, offer) as said:
        assert not [one for one in said if isinstance(one, NotDone)], (source, offer)


def follow_all(box, commands):
    """Returns the verbs that were suggested."""
    followed = set()
    with sync.synced(box.home.config, box.user, box.now) as account:
        for command in commands:
            with rehearsal(account, "Hello", command) as said:
                lines = page_of(said, account.ledger.folders.names()).lines
                offers = {span.command for line in lines for span in line.spans if span.command}
                for offer in offers - followed:
                    check(account, offer, command)
                followed |= offers
    return {offer.split()[0] for offer in followed}


def lived_in(home, folder):
    ana = home.box().fill(each=5)
    ana.folder("Trash")
    for number in range(3):
        ana.put(folder, mail.written(f"Odd {number} C++", "Kiln glaze", "o'neil@pottery.example"))
    ana.put("INBOX", mail.of_kind("travel"), read=False)
    ana.learn().tell(f"add {folder}: kiln\nblock pests.example")
    ana.deliver(mail.of_kind("stranger"))
    ana.deliver(mail.of_kind("invoice"))
    odd = ana.deliver(mail.written("Odd one C++", "Kiln glaze", '"a, b"@pottery.example'))
    assert ana.where(odd) == [folder]
    return ana


def test_in_the_replies_to_every_verb_and_to_slips(home):
    every_verb = [text for verb in VERBS.values() for text in (verb.name, verb.usage)]
    ana = lived_in(home, "Pottery")
    verbs = follow_all(ana, [*every_verb, *asked(OTHERS), *asked(WITH_A_FOLDER, "Pottery")])
    assert verbs >= {"belongs", "always", "confirm", "undo", "why", "more", "sweep", "unblock"}


@pytest.mark.parametrize("folder", ["To do: what Kim’s team asks of us all", "R&D, 日本 (old)"])
def test_whatever_a_folder_is_called(home, folder):
    assert "resume" in follow_all(lived_in(home, folder), asked(WITH_A_FOLDER, folder))


def test_on_trial_and_after_a_folder_has_gone(home):
    ana = lived_in(home, "Pottery")
    ana.delete_folder("Pottery")
    ana.rename("Invoices", "Bills")
    assert "belongs" in follow_all(ana, ["recent", "digest now", "why Odd", "why invoice"])
    home.configure(sorting={"trial": True})
    commands = ["status", "recent", "why invoice", "add Travel: rehearsal = 2", "swep", "sugest"]
    assert not follow_all(ana, commands) & {"belongs", "sweep", "confirm"}


def test_in_suggestions_and_in_mail_that_comes_unasked(home):
    home.configure(learning={"welcome": True})
    ana = Pile(home.box()).box
    with sync.synced(home.config, ana.user, ana.now) as account:
        upkeep.after_sync(account, wait=1, may_welcome=True)
    ana.tell("digest daily\nsuggest")
    assert "confirm" in follow_all(ana, ["suggest", "drop Bank", "drop Bnak", "rename Bnak: Money"])
    ana.learn(days_later=1.1)
    assert len(ana.replies()) == 2
    with sync.synced(home.config, ana.user, ana.now) as account:
        for unasked in ana.replies():
            for offer in mail.links_in(unasked).values():
                check(account, offer, mail.parsed(unasked)["Subject"])
