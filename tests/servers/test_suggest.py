"""Suggested folders and untouched users, with Postfix and Dovecot."""

import pytest

from tests.support import mail
from tests.support.home import wait_until
from tests.support.piles import FOLDERS, Pile


@pytest.mark.parametrize("separator", [".", "/"])
@pytest.mark.parametrize("by_doveadm", [True, False])
def test_dovecot_shows_the_suggested_folders_and_after_undo_does_not(stack, separator, by_doveadm):
    if not by_doveadm:
        stack.home.configure(learning={"doveadm": []})

    def subscribed_and_all():
        with stack.imap() as imap:
            imap.subscribe_folder("Invoices")
            listings = imap.list_sub_folders(), imap.list_folders()
        return [{name for flags, _, name in one if b"\\Noselect" not in flags} for one in listings]

    pile, before = Pile(stack.ana), subscribed_and_all()
    stack.ana.confirmed("suggest\nrename Promotions: Läden/Werbung")
    made = {*FOLDERS, f"Läden{separator}Werbung"} - {"Promotions"}
    assert subscribed_and_all() == [names | made for names in before]
    assert stack.delivered(pile.firms.ad()) == [f"Läden{separator}Werbung"]
    stack.ana.tell("undo")
    assert subscribed_and_all() == before
    assert stack.delivered(pile.firms.ad()) == ["INBOX"]


@pytest.mark.parametrize("hook", ["milter", "milter-header-only"])
def test_an_untouched_user_gets_mail_as_it_was_until_they_start(stack):
    stack.daemon.stop()
    stack.ana.user.filter_path.unlink()
    stack.ana.user.ledger_path.unlink()
    stack.daemon.start(sorting={"pilot_users": [mail.BOB], "untouched": True, "opt_in": True})
    assert stack.delivered(raw := mail.of_kind("invoice")) == ["INBOX"]
    assert b"X-Mailsort" not in stack.ana.file(raw).read_bytes()
    assert not stack.ana.user.ledger_path.exists()
    command = mail.written("start", sender=mail.ANA, to="sort@example.org")
    stack.send(command, "sort@example.org", sender=mail.ANA, login=mail.ANA)
    yes = mail.answer_to(wait_until(stack.ana.replies)[0], "yes")
    stack.send(yes, "sort@example.org", sender=mail.ANA, login=mail.ANA)
    wait_until(lambda: any(b"Confirmed: start" in reply for reply in stack.ana.replies()))
    assert stack.delivered(mail.of_kind("invoice")) == ["Invoices"]
