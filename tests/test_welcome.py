"""The welcome fits the mailbox."""

import re

import pytest

from mailsort.daemon import worker
from tests.support import mail
from tests.support.piles import EACH, FOLDERS, Pile


def attended(box):
    box.home.configure(learning={"welcome": True})
    worker.attend(box.home.config, box.user, box.now, 0)
    return box.replies()


def answer(box, raw, text):
    fields = mail.parsed(raw)
    reply = mail.written(
        f"Re: {fields['Subject']}",
        text,
        mail.ANA,
        box.secret_address,
        In_Reply_To=fields["Message-ID"],
    )
    box.deliver(reply, mail.ANA)


@pytest.mark.back_ends("maildir", "dovecot")
def test_a_user_with_no_folders_gets_proposals_and_a_yes_makes_them(home):
    box = Pile(home.box()).box
    [welcome] = attended(box)
    text = mail.text_of(welcome)
    assert all(f"{name} ({EACH})" in text for name in FOLDERS) and box.secret_address in text
    assert box.names() == ["INBOX"] and len(attended(box)) == 1
    answer(box, welcome, "Yes please")
    assert sorted(box.names()) == sorted(["INBOX", *FOLDERS])
    assert any(f"Filed {4 * EACH} messages" in mail.text_of(raw) for raw in box.replies())


def test_a_user_with_folders_is_told_of_their_last_month(ana):
    for _ in range(20):
        ana.put("Travel", mail.of_kind("travel"), days_ago=60)
    ana.put("INBOX", mail.of_kind("invoice"), read=False, days_ago=2)
    ana.put("Travel", mail.of_kind("project"), days_ago=2)
    text = mail.text_of(attended(ana)[0])
    assert "Of 50 messages" in text and "confirm" not in text
    assert int(re.search(r"filed (\d+) where you did", text)[1]) in range(30, 37)
    assert "filed 1 in another folder" in text and "left 12 in INBOX" in text
    assert "filed 1 that is still in INBOX" in text and "You can send: sweep" in text


def test_a_user_with_folders_hears_of_what_else_piles_up(ana):
    Pile(ana)
    assert re.search(
        r"piles up .*Promotions.*\nYou can send: suggest", mail.text_of(attended(ana)[0])
    )


def test_a_new_mailbox_is_told_how_to_begin(home):
    text = mail.text_of(attended(home.box())[0])
    assert "Make a folder" in text and "last month" not in text and "confirm" not in text


def test_on_trial_only_a_user_who_may_opt_in_is_invited_and_then_welcomed(ana):
    ana.home.configure(sorting={"trial": True})
    assert not attended(ana)
    ana.home.configure(sorting={"opt_in": True})
    [invitation] = attended(ana)
    assert "You can send: start" in mail.text_of(invitation) and len(attended(ana)) == 1
    answer(ana, invitation, "start")
    assert sum(b"now sorts itself" in raw for raw in attended(ana)) == 1
