"""Whatever goes wrong between mailsort and an IMAP server, each message is there exactly once."""

import itertools
import socket
from contextlib import closing, suppress

import pytest

from mailsort.learn.examples import Origin
from mailsort.mailbox.imap.connection import Connection
from mailsort.state.ledger import opened
from tests.support import imap_servers, mail
from tests.support.home import wait_until
from tests.support.imap_home import ImapHome
from tests.support.imap_servers import by_version

pytestmark = pytest.mark.back_ends("dovecot", "bare_dovecot")
on_dovecot = pytest.mark.back_ends("dovecot")

TRANSFER = "UID (MOVE|COPY)"


def drags(box):
    with opened(box.user) as ledger:
        return [one for one in ledger.messages.examples() if one.origin != Origin.FOUND]


def learn_through_trouble(box):
    with suppress(OSError):
        box.learn()
    return box.learn()


def renumber(box, name):
    """As after the loss of a server's indexes."""
    box.imap.logout()
    box.home.server.doveadm("mailbox", "update", "-u", box.login, "--uid-validity", 7, name)
    box.imap = box.home.server.client(box.login)


@pytest.mark.back_ends("dovecot", "bare_dovecot", "cyrus")
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_connection_that_is_cut_at_each_command_in_turn_moves_each_message_once(
    home, proxy, when
):
    """From the login, through the move, to the end of the sync that settles it."""
    ana, cut_at = home.box(), []
    ana.folder("Invoices")
    ana.tell("always Invoices: from:kim@elsewhere.example")
    for turn in itertools.count(1):
        raw, numbers = ana.arrive(mail.written(f"Bill {turn}")), itertools.count(1)

        def meddle(command, turn=turn, numbers=numbers):
            if next(numbers) != turn:
                return None
            cut_at.append(command)
            return when

        proxy.meddle = meddle
        with suppress(OSError):
            ana.learn()
        proxy.meddle = lambda command: None
        assert ana.learn().where(raw) == ["Invoices"], cut_at[-1]
        if len(cut_at) < turn:
            break
    steps = {"MOVE"} if ana.imap.has_capability("MOVE") else {"COPY", "STORE", "EXPUNGE"}
    assert {command.split()[1] for command in cut_at if command.startswith("UID")} >= steps
    assert not drags(ana) and f"{turn} filed" in ana.tell("status")
    assert not proxy.sent("EXPUNGE|CLOSE")


@pytest.mark.parametrize("answer", ["NO [LIMIT] Not now", "NO [UNAVAILABLE] Later"])
def test_a_refusal_that_passes_only_delays(ana, proxy, answer):
    for command in ("LIST", "EXAMINE", "UID FETCH", TRANSFER, "AUTHENTICATE|LOGIN"):
        raw = ana.arrive(mail.of_kind("invoice"))
        proxy.once(command, answer)
        assert learn_through_trouble(ana).where(raw) == ["Invoices"], command
    assert not drags(ana)


def test_a_folder_that_is_renamed_during_a_move_gets_the_message(ana, proxy):
    proxy.once(TRANSFER, lambda: ana.rename("Invoices", "Bills"))
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["Bills"]
    assert "Invoices" not in ana.names() and not drags(ana)


def test_mail_that_the_user_reads_or_drags_while_its_move_is_owed_stays(ana, proxy):
    read, dragged = (ana.arrive(mail.of_kind("invoice")) for _ in range(2))
    proxy.once(TRANSFER, "before")
    with pytest.raises(OSError, match="IMAP for"):
        ana.learn()
    ana.read(read)
    ana.drag(dragged, "Travel")
    assert (ana.learn().where(read), ana.where(dragged)) == (["INBOX"], ["Travel"])
    assert ana.labels(dragged) == {"Travel": Origin.DRAG}


@on_dovecot
def test_mail_that_is_dragged_back_before_its_move_was_seen_is_a_correction(ana, proxy):
    raw = ana.arrive(mail.of_kind("invoice"))
    proxy.once(TRANSFER, "after")
    with pytest.raises(OSError, match="IMAP for"):
        ana.learn()
    ana.drag(raw, "INBOX")
    assert ana.learn().where(raw) == ["INBOX"] and ana.labels(raw) == {"INBOX": Origin.DRAG}


@on_dovecot
def test_a_new_uidvalidity_everywhere_forgets_nothing_and_is_no_drag(ana):
    dragged = ana.held_in("Invoices")[0]
    ana.drag(dragged, "INBOX")
    ana.tell("add Travel: map\nalways Travel: subject:zebra")
    ana.confirmed("discard Travel")
    before = drags(ana)
    for name in ana.names():
        renumber(ana, name)
    assert drags(ana.learn()) == before and ana.labels(dragged) == {"INBOX": Origin.DRAG}
    assert ana.preferences.votes and ana.where(ana.deliver(mail.written("Zebra"))) == ["Trash"]


@pytest.mark.back_ends("bare_dovecot")
def test_a_new_uidvalidity_in_the_middle_of_a_move_leaves_one_copy(ana, proxy):
    raw = ana.arrive(mail.of_kind("invoice"))
    proxy.once("UID COPY", "after")
    with pytest.raises(OSError, match="IMAP for"):
        ana.learn()
    assert ana.where(raw) == ["INBOX", "Invoices"]
    renumber(ana, "INBOX")
    assert ana.learn().where(raw) == ["Invoices"] and not drags(ana)
    assert len(ana.held_in("INBOX")) == 12


@on_dovecot
def test_a_uid_from_before_a_new_uidvalidity_moves_nothing(ana):
    with ana.opened() as mailbox:
        [copy, *_] = mailbox.changes("", "").copies
    renumber(ana, "INBOX")
    with ana.opened() as mailbox:
        mailbox.move("", "Travel", [copy.ref])
        mailbox.remove("", [copy.ref])
    assert len(ana.held_in("INBOX")) == 12


@on_dovecot
def test_a_message_that_the_server_cannot_send_holds_up_no_other(ana, proxy):
    bad, good = (ana.arrive(mail.of_kind("invoice")) for _ in range(2))
    [uid] = ana.select(bad)
    proxy.meddle = lambda command: "before" if command.startswith(f"UID FETCH {uid}") else None
    assert (ana.learn().where(bad), ana.where(good)) == (["INBOX"], ["Invoices"])
    proxy.meddle = lambda command: None
    assert ana.learn().where(bad) == ["Invoices"]


def test_under_a_full_quota_mail_stays_in_inbox_and_why_says_so(tmp_path):
    quota = by_version(
        "mail_plugins = quota\nplugin {\n  quota = count\n  quota_vsizes = yes\n"
        "  quota_rule = *:messages=49\n}\n",
        "mail_plugins {\n  quota = yes\n}\nquota user {\n  quota_message_count = 49\n}\n",
    )
    with (
        imap_servers.dovecot(quota + imap_servers.offering(imap_servers.BARE)) as server,
        closing(ImapHome(tmp_path, server)) as home,
    ):
        ana = home.box().fill().learn()
        ana.tell("always Travel: subject:zebra")
        raw = ana.deliver(mail.written("Zebra"))
        assert ana.learn().where(raw) == ["INBOX"] and not drags(ana)
        assert "it could not be moved" in ana.tell("why zebra")


def test_a_server_without_move_and_uidplus_is_not_sorted_and_doctor_says_why(tmp_path):
    with (
        imap_servers.dovecot(imap_servers.offering("IMAP4rev1")) as server,
        closing(ImapHome(tmp_path, server)) as home,
    ):
        ana = home.box().fill().learn()
        assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["INBOX"]
        done = home.run("doctor")
        assert done.returncode == 1 and "neither MOVE nor UIDPLUS" in done.stdout


@on_dovecot
def test_accounts_that_never_answer_do_not_delay_another(ana, daemon):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"imap://127.0.0.1:{silent.getsockname()[1]}"
        for name in ("aa", "ab", "ac"):  # before Ana in any order, and more than there are workers
            ana.home.box(f"{name}@example.org", server=url)
        daemon.start()
        raw = ana.arrive(mail.of_kind("invoice"))
        wait_until(lambda: ana.where(raw) == ["Invoices"], seconds=45)
        assert "timed out" not in daemon.log


def test_roles_come_from_special_use_and_other_namespaces_are_left_alone(tmp_path):
    def settings(server):
        uses = "".join(
            f"  mailbox {name} {{\n    special_use = \\{use}\n  }}\n"
            for name, use in (("Eimer", "Trash"), ("Raus", "Sent"), ("Alles", "All"))
        )
        place = by_version(
            f"location = maildir:{server.root}/homes/public",
            f"mail_path = {server.root}/homes/public",
        )
        public = f"  type = public\n  separator = /\n  prefix = Team/\n  {place}\n"
        return f"namespace inbox {{\n{uses}}}\nnamespace team {{\n{public}}}\n"

    with imap_servers.dovecot(settings) as server, closing(ImapHome(tmp_path, server)) as home:
        ana = home.box().fill()
        others = [ana.put(name, mail.of_kind("newsletter")) for name in ("Raus", "Team/News")]
        ana.folder("Eimer")
        ana.learn().tell("always Travel: subject:zebra")
        ana.confirmed("discard Travel")
        assert [ana.labels(raw) for raw in others] == [{}, {}] and "Team" not in ana.tell("folders")
        raw = ana.arrive(mail.written("Zebra"))
        ana.imap.copy(ana.select(raw), ana.folder("Alles"))  # as Gmail shows all mail there
        assert ana.learn().where(raw) == ["Alles", "Eimer"]


@on_dovecot
def test_a_message_that_is_expunged_as_its_forward_begins_is_not_sent_empty(ana, sink, monkeypatch):
    def piece_of_expunged(*arguments):
        ana.delete(raw)
        return piece(*arguments)

    ana.tell("always Invoices: invoice\nforward Invoices: me@remote.example")
    ana.learn()
    piece, raw = Connection.piece, mail.of_kind("invoice") + b"invoice\n"
    monkeypatch.setattr(Connection, "piece", piece_of_expunged)
    ana.arrive(raw)
    ana.learn()
    assert not ana.where(raw) and [sent.content for sent in sink.mail] == []
