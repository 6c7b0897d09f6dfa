"""Drags as real IMAP clients make them, seen by the running daemon."""

import pytest

from mailsort.state import filters
from tests.support import mail
from tests.support.home import wait_until


def by_move(imap, uid, folder):
    imap.move([uid], folder)


def by_copy(imap, uid, folder):
    imap.copy([uid], folder)
    imap.delete_messages([uid])


def by_append(imap, uid, folder):
    imap.append(folder, b"X-TUID: 0123456789ab\r\n" + imap.fetch([uid], ["RFC822"])[uid][b"RFC822"])
    imap.delete_messages([uid])
    imap.expunge()


@pytest.mark.parametrize("drag", [by_move, by_copy, by_append])
def test_a_drag_changes_the_next_verdict_and_a_rename_is_followed(stack, drag):
    def next_newsletter():
        raw = stack.send(mail.of_kind("newsletter"))
        stack.settle()
        return stack.ana.where(raw)

    assert [next_newsletter() for _ in range(3)] == [["INBOX"]] * 3
    with stack.imap() as imap:
        imap.create_folder("Reading")
        imap.select_folder("INBOX")
        for uid in imap.search(["FROM", "gardening"]):
            drag(imap, uid, "Reading")
        wait_until(lambda: filters.load(stack.ana.user).model.dragged.sum() == 3)
        assert next_newsletter() == ["Reading"]

        imap.rename_folder("Reading", "Hobbys.Gärten")
        wait_until(lambda: stack.ana.verdict(mail.of_kind("newsletter")).folder == "Hobbys/Gärten")
        assert next_newsletter() == ["Hobbys/Gärten"]

        imap.delete_folder("Hobbys.Gärten")
        assert next_newsletter() == ["INBOX"]
        assert not stack.ana.path("Hobbys/Gärten").exists()
