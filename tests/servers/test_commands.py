"""Commands by mail, through Postfix's SASL logins and the secret address."""

import re

import pytest

from mailsort.state import ledger as ledgers
from tests.support import mail
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB, answer_to

SORT = "sort@example.org"


def reply_over_imap(stack, number):
    def is_answered():
        with ledgers.read_only(stack.ana.user.ledger_path) as ledger:
            return len(ledger.requests.identities()) == number and not ledger.requests.owed()

    wait_until(is_answered)
    with stack.imap() as imap:
        imap.select_folder("INBOX")
        newest = imap.search(["FROM", SORT])[-1]
        return imap.fetch([newest], ["RFC822"])[newest][b"RFC822"]


def choir_mail_goes_to(stack):
    raw = stack.send(mail.of_kind("stranger"))
    stack.settle()
    return stack.ana.where(raw)


def send_logged_in(stack, raw):
    stack.send(raw, SORT, sender=ANA, login=ANA)


def imitating(message_id):
    return mail.written("pause", "", ANA, SORT, In_Reply_To=message_id)


STRANGERS = mail.written("block bills.example", "Is this still your address?", Reply_To=SORT)
WRITTEN_BY_A_STRANGER = {
    "a link with a forward": [(mail.SAMPLES.parent / "cases" / "link-commands.eml").read_bytes()],
    "a second link that says yes": [
        mail.written("forward INBOX: thief@evil.example", "", ANA, SORT),
        mail.written("yes", "", ANA, SORT),
    ],
    "a link with other changes": [
        mail.written("Hello", "pause\nblock a@b.example\nnew address\nadd Travel: x1", ANA, SORT)
    ],
    "a reply to a stranger": [answer_to(STRANGERS, "Yes it is, who is asking?")],
    "a link that imitates an answer": [
        imitating("<0123456789abcdef.0123456789abcdef0123.mailsort@example.org>"),
        imitating("<1.2.3.mailsort.abcdef@example.org>"),
    ],
}


@pytest.mark.parametrize("how", WRITTEN_BY_A_STRANGER)
def test_words_that_a_stranger_chose_change_nothing_though_the_user_sent_them(stack, how):
    before = stack.ana.learn().preferences, stack.ana.secret
    for number, raw in enumerate(WRITTEN_BY_A_STRANGER[how], 1):
        send_logged_in(stack, raw)
        reply_over_imap(stack, number)
    personal = stack.send(mail.of_kind("personal"))
    stack.settle()
    assert (stack.ana.learn().preferences, stack.ana.secret) == before
    assert stack.ana.where(personal) == ["INBOX"] and not stack.sink.mail


def test_an_answer_to_mailsort_and_a_blind_copy_to_the_secret_address_count_at_once(stack):
    send_logged_in(stack, mail.written("status", "", ANA, SORT))
    send_logged_in(stack, answer_to(reply_over_imap(stack, 1), "pause"))
    reply_over_imap(stack, 2)
    assert stack.ana.preferences.paused
    stack.send(mail.written("resume", "", ANA, BOB), stack.ana.secret_address, sender=ANA)
    reply_over_imap(stack, 3)
    assert not stack.ana.preferences.paused


def test_a_logged_in_user_adds_a_keyword_and_undoes_it_by_replying(stack):
    stack.ana.folder("Choir")
    probes = [mail.of_kind(kind) for kind in ("stranger", "invoice", "personal")]
    before = [stack.ana.learn().verdict(raw) for raw in probes]
    request = mail.written("add Choir: rehearsal", sender=ANA, to=SORT)
    stack.send(request, SORT, sender=ANA, login=ANA)
    reply = reply_over_imap(stack, 1)
    assert "rehearsal is a fair hint" in mail.text_of(reply)
    assert mail.parsed(reply)["In-Reply-To"] == mail.parsed(request)["Message-ID"]
    assert choir_mail_goes_to(stack) == ["INBOX"]
    send_logged_in(stack, answer_to(reply, "yes"))
    reply = reply_over_imap(stack, 2)
    assert choir_mail_goes_to(stack) == ["Choir"]

    to, quoted = mail.parsed(reply)["Reply-To"], re.sub("(?m)^", "> ", mail.text_of(reply))
    answer = mail.written(mail.parsed(reply)["Subject"], f"undo\n\n{quoted}", sender=ANA, to=to)
    stack.send(answer, to, sender=ANA)
    assert "Undone: add Choir: rehearsal" in mail.text_of(reply_over_imap(stack, 3))
    assert [stack.ana.verdict(raw) for raw in probes] == before
    assert choir_mail_goes_to(stack) == ["INBOX"]


def test_a_forged_sender_or_another_login_does_nothing(stack):
    for login in (None, BOB):
        stack.send(mail.written("pause", sender=ANA, to=SORT), SORT, sender=ANA, login=login)
    stack.settle()
    assert stack.daemon.log.count("command refused") == 2
    for box in (stack.ana, stack.bob):
        assert not box.learn().preferences.paused and not box.replies()
    assert not stack.sink.mail and "status=bounced" not in stack.logs()


def test_the_other_recipients_of_a_command_get_their_copy(stack):
    raw = stack.send(mail.written("pause", sender=ANA), SORT, BOB, sender=ANA, login=ANA)
    assert "* pause" in mail.text_of(reply_over_imap(stack, 1))
    stack.settle()
    assert stack.bob.where(raw) == ["INBOX"]


@pytest.mark.parametrize("hook", ["milter", "lmtp"])
def test_a_command_to_the_secret_address_waits_for_a_daemon_that_is_down(stack):
    stack.daemon.stop()
    stack.send(mail.written("pause"), stack.ana.secret_address)
    wait_until(lambda: "status=deferred" in stack.logs())
    stack.daemon.start()
    stack.flush()
    reply_over_imap(stack, 1)
    assert stack.ana.preferences.paused


@pytest.mark.parametrize("by_doveadm", [True, False])
def test_sweep_and_its_undo_keep_flags_and_imap_keywords(stack, by_doveadm):
    if not by_doveadm:
        stack.home.configure(learning={"doveadm": []})
    raw = mail.of_kind("travel")
    with stack.imap() as imap:
        imap.append("Büro.Reisen 旅", mail.of_kind("travel"), ["Junk", "\\Seen"])
        imap.append("INBOX", raw, ["Important", "\\Draft"])
    name = stack.ana.file(raw).name.partition(":")[0]

    def flags_in(folder):
        with stack.imap() as imap:
            imap.select_folder(folder)
            return [
                set(flags) - {b"\\Recent"}
                for flags in imap.get_flags(imap.search("DRAFT")).values()
            ]

    stack.ana.tell(re.search(r"confirm \w+", stack.ana.tell("sweep"))[0])
    assert flags_in("Büro.Reisen 旅") == [{b"Important", b"\\Draft"}] and flags_in("INBOX") == []
    assert stack.ana.file(raw).name.startswith(name) == by_doveadm  # Dovecot keeps a file's name
    stack.ana.tell("undo")
    assert flags_in("INBOX") == [{b"Important", b"\\Draft"}]
