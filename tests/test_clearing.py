"""Replies clear up after themselves, and never remove anything else."""

import pytest

from mailsort import mailbox as mailboxes
from mailsort.daemon import worker
from mailsort.feedback import page_links
from tests.support import mail

everywhere = pytest.mark.back_ends("maildir", "dovecot")

FORWARD = "forward Invoices: me@remote.example"
TWENTY = (
    "help", "status", "recent", "add Travel: map", "more Travel: map", "undo", FORWARD, "folders",
    "discard Travel", "why invoice", "find invoice", "swep", "hello there", "digest now", "pause",
    "try add Travel: tent", "resume", "keywords", "history", "caution high",
)  # fmt: skip


def subjects(box):
    return sorted(mail.parsed(raw)["Subject"].partition("] ")[2] for raw in box.replies())


def welcomed(box):
    box.home.configure(learning={"welcome": True})
    worker.attend(box.home.config, box.user, box.now, 0)
    [welcome] = box.replies()
    return welcome


@everywhere
def test_twenty_commands_leave_two_messages_at_most_and_all_other_mail(ana):
    others = ana.held_in("INBOX")
    welcomed(ana)
    for command in TWENTY:
        reply = ana.answer_to(command)
        assert reply in ana.replies() and len(ana.replies()) <= 2, command
    assert set(others) <= set(ana.held_in("INBOX"))


@pytest.mark.back_ends("maildir", "dovecot", "bare_dovecot", "cyrus")
def test_an_imitation_stays_even_if_it_is_the_same_to_the_byte(ana):
    first = ana.answer_to("status")
    forged = first.replace(b"Message-ID: <", b"Message-ID: <x")
    ana.put("INBOX", first, read=False)
    ana.put("INBOX", forged, read=False)
    last = ana.answer_to("folders")
    assert sorted(ana.replies()) == sorted([first, forged, last])


def test_another_message_under_a_replys_reference_stays(ana):
    path, letter = ana.file(ana.answer_to("status")), mail.of_kind("personal")
    path.write_bytes(letter)
    ana.answer_to("folders")
    assert ana.where(letter) == ["INBOX"]


@everywhere
def test_a_reply_that_the_user_flagged_or_moved_stays(ana):
    flagged = ana.answer_to("status")
    ana.flag(flagged)
    filed = ana.answer_to("folders")
    ana.flag(flagged, False)
    ana.drag(filed, "Travel")
    returned = ana.answer_to("history")
    ana.drag(returned, "Travel")
    ana.drag(returned, "INBOX")
    ana.read(ana.answer_to("keywords"))
    ana.answer_to("help")
    assert subjects(ana) == ["help", "history", "status"] and ana.where(filed) == ["Travel"]


def test_so_does_one_that_comes_back_under_its_old_file_name(ana):
    path = ana.file(ana.answer_to("status"))
    away = path.rename(ana.path("Travel") / "new" / path.name)
    ana.learn(days_later=0.01)
    away.rename(path)
    ana.answer_to("help")
    assert subjects(ana) == ["help", "status"]


def test_a_preview_stays_until_it_is_answered(ana):
    preview = ana.answer_to(FORWARD)
    ana.answer_to("recent")
    assert "unconfirmed" not in mail.text_of(ana.answer_to("status"))
    assert subjects(ana) == [FORWARD, "status"]
    done = ana.reply(preview, "yes")
    assert ana.preferences.actions and ana.replies() == [done]


def test_a_change_whose_preview_had_to_go_is_named_while_it_waits(ana):
    ana.answer_to(FORWARD)
    ana.answer_to("discard Travel")
    third = ana.answer_to("discard Work/Project")
    assert mail.links_in(third)["see it again"] == f"try {FORWARD}"
    assert mail.text_of(third).splitlines()[-1].startswith("You can send: confirm")
    assert FORWARD in mail.text_of(ana.answer_to("status"))
    ana.queue("folders")
    [reply] = ana.learn(days_later=8).replies()
    assert FORWARD not in mail.text_of(reply)


def test_a_list_stays_while_its_buttons_are_pressed(ana):
    for _ in range(2):
        ana.deliver(mail.of_kind("invoice"))
    listing = ana.answer_to("recent")
    ana.answer_to(mail.links_in(listing)["why"])
    fixed = ana.answer_to(mail.links_in(listing)["belongs in INBOX"])
    assert sorted(ana.replies()) == sorted([listing, fixed])


@everywhere
def test_a_refusal_is_repeated_until_it_is_read(ana):
    ana.answer_to("puase")
    ana.answer_to("keywords Nowhere")
    last = ana.answer_to("status")
    said = mail.text_of(last)
    assert ana.replies() == [last] and "puase" in said and "Nowhere" in said
    assert mail.links_in(last)["pause"] == "pause"
    ana.read(last)
    assert "puase" not in mail.text_of(ana.answer_to("folders"))


def digested(box):
    box.deliver(mail.of_kind("project"))
    [digest] = [raw for raw in box.learn(days_later=1.1).replies() if b"have not read" in raw]
    return digest


def answered(box, command):
    """By the box's clock, which a delivery does not follow."""
    box.queue(command)
    before = box.replies()
    [reply] = [raw for raw in box.learn().replies() if raw not in before]
    return reply


@everywhere
def test_beside_an_unread_digest_a_reply_stands_in_for_the_preview(ana):
    digest = digested(ana)
    answered(ana, FORWARD)
    reply = answered(ana, "status")
    assert sorted(ana.replies()) == sorted([digest, reply])
    assert mail.links_in(reply)["see it again"] == f"try {FORWARD}"


@pytest.mark.parametrize("is_read", [False, True])
def test_a_digest_leaves_room_for_an_unread_reply_or_else_for_the_preview(ana, is_read):
    preview, reply = ana.answer_to(FORWARD), ana.answer_to("puase")
    if is_read:
        ana.read(reply)
    digest = digested(ana)
    assert sorted(ana.replies()) == sorted([digest, preview if is_read else reply])
    assert ("see it again" in mail.links_in(digest)) != is_read
    assert "puase" not in mail.text_of(digest)


def test_a_change_that_was_seen_again_and_made_is_no_longer_named(ana):
    ana.answer_to(FORWARD)
    ana.answer_to("discard Travel")
    again = ana.answer_to(mail.links_in(ana.answer_to("status"))["see it again"])
    assert "see it again" not in mail.links_in(again)
    assert "see it again" not in mail.links_in(ana.reply(again, "yes"))


def test_the_welcome_stays_while_there_is_room(ana):
    welcome = welcomed(ana)
    ana.answer_to("status")
    assert sorted([ana.answer_to("help"), welcome]) == sorted(ana.replies())


def test_a_digest_displaces_no_unread_welcome(ana):
    welcome, reply = welcomed(ana), ana.answer_to("status")
    assert sorted([digested(ana), reply, welcome]) == sorted(ana.replies())


def test_a_sign_in_link_that_anyone_may_ask_for_displaces_only_its_like(ana):
    ana.home.configure(web={"listen": "127.0.0.1:8425"})
    welcomed(ana)
    ana.answer_to("status")
    for _ in range(3):
        page_links.send(ana.home.config, ana.user)
    assert subjects(ana) == ["Sign in to your page", "Your mail now sorts itself", "status"]


@pytest.mark.back_ends("dovecot")
def test_each_of_two_daemons_removes_only_its_own(ana):
    laptop = ana.home.elsewhere().learn()
    theirs = laptop.answer_to("status")
    ana.answer_to("status")
    assert sorted([ana.answer_to("folders"), theirs]) == sorted(ana.replies())


@pytest.mark.parametrize("failing", ["append", "remove"])
def test_a_failure_loses_no_reply_and_is_made_up_for(ana, monkeypatch, failing):
    def fail(*_):
        raise OSError("no space left")

    first = ana.answer_to("status")
    with monkeypatch.context() as patch:
        patch.setattr(type(mailboxes.of(ana.home.config, ana.user)), failing, fail)
        ana.deliver(mail.written("folders", to=ana.secret_address))
    assert first in ana.replies() and len(ana.replies()) == 1 + (failing == "remove")
    ana.queue("help")
    assert subjects(ana.learn()) == ["help"]
