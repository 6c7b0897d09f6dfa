"""Single accounts, sorted after arrival: on Dovecot, on one without its extensions, on Cyrus."""

import json
import re
import time
from pathlib import Path

import pytest

from mailsort.daemon import worker
from mailsort.evaluation import loading
from mailsort.hooks import arrival
from mailsort.learn.examples import Origin
from mailsort.state.ledger import opened
from tests.support import mail
from tests.support.home import wait_until
from tests.support.imap_servers import PASSWORD

pytestmark = pytest.mark.back_ends("dovecot", "bare_dovecot", "cyrus")
on_dovecot = pytest.mark.back_ends("dovecot")


def test_the_daemon_files_only_new_unread_mail_and_catches_up(home, daemon, proxy):
    ana = home.box().fill()
    older = ana.arrive(mail.of_kind("invoice"))
    daemon.start(learning={"poll_seconds": 0.3})
    during_first_learn = ana.arrive(mail.of_kind("invoice"))
    wait_until(lambda: ana.where(during_first_learn) == ["Invoices"])
    new = ana.arrive(mail.of_kind("travel"))
    wait_until(lambda: ana.where(new) == ["Travel"])
    wait_until(lambda: len(proxy.sessions) == 1)  # the move is over, if it takes several steps
    daemon.stop()

    read, missed = (ana.arrive(mail.of_kind("invoice")) for _ in range(2))
    ana.read(read)
    imported = ana.put("INBOX", mail.of_kind("invoice"), read=False, days_ago=400)
    ana.drag(new, "INBOX")
    time.sleep(1)  # into a later second than theirs
    daemon.start()
    wait_until(lambda: ana.where(missed) == ["Invoices"])
    daemon.stop()
    ana.learn()
    assert [ana.where(raw) for raw in (older, read, imported, new)] == [["INBOX"]] * 4
    assert ana.labels(new) == {"INBOX": Origin.DRAG} and ana.labels(missed) == {}
    assert not ana.is_read(missed) and not ana.is_read(older)
    assert proxy.most_sessions == 2 and not proxy.sent("EXPUNGE|CLOSE")
    assert "hook=imap user=ana@example.org action=file folder='Invoices'" in daemon.log


@on_dovecot
def test_a_flood_of_new_mail_is_sorted_in_turns_and_holds_up_no_command(ana, monkeypatch):
    monkeypatch.setattr(worker, "TURN_SECONDS", 0)
    monkeypatch.setattr(arrival, "_BATCH", 2)
    flood = [ana.arrive(mail.of_kind("invoice")) for _ in range(5)]
    ana.queue("add Travel: ticket")
    for filed in (2, 4, 5):
        answer = worker.attend(ana.home.config, ana.user, ana.now, 1)
        assert [ana.where(raw) for raw in flood].count(["Invoices"]) == filed
        assert (answer.again is not None) == (filed < 5) and ana.preferences.votes


def test_the_daemon_hears_of_drags_in_any_folder_and_outlasts_a_hang_up(ana, daemon, proxy):
    def drag_is_learned(raw):
        ana.drag(raw, "Travel")
        wait_until(lambda: ana.labels(raw) == {"Travel": Origin.DRAG})

    has_notify = ana.imap.has_capability("NOTIFY")
    daemon.start(learning={"poll_seconds": 600 if has_notify else 0.3})
    wait_until(lambda: proxy.sent("LOGOUT"))
    drag_is_learned(ana.held_in("Invoices")[0])
    assert bool(proxy.sent("NOTIFY")) == has_notify
    proxy.hang_up()
    drag_is_learned(ana.held_in("Invoices")[0])


@pytest.mark.parametrize("way", ["move", "copy and flag", "upload"])
def test_a_drag_is_a_drag_however_the_client_makes_it(ana, way):
    raw = ana.held_in("Invoices")[0]
    if way == "move":
        ana.drag(raw, "Travel")
    elif way == "copy and flag":
        uids = ana.select(raw)
        ana.imap.copy(uids, ana.mailbox("Travel"))
        ana.imap.delete_messages(uids)
    else:
        ana.delete(raw)
        ana.put("Travel", b"X-TUID: abcdefghijkl\n" + raw)
    assert ana.learn().labels(raw) == {"Travel": Origin.DRAG}


def test_a_move_keeps_flags_and_spares_what_another_client_has_flagged_as_deleted(ana):
    doomed = ana.held_in("INBOX")[0]
    ana.imap.delete_messages(ana.select(doomed))
    raw = ana.arrive(mail.of_kind("invoice"))
    ana.imap.add_flags(ana.select(raw), ["Todo"])
    assert ana.learn().where(raw) == ["Invoices"] and ana.flags(raw) == {"Todo"}
    assert ana.where(doomed) == ["INBOX"]


def test_what_is_learned_follows_a_rename_and_a_sweep_can_be_undone(ana):
    raw = ana.put("INBOX", mail.of_kind("invoice"), read=False)
    ana.rename("Invoices", "Work/Gebühren & 請求書")
    ana.tell(re.search(r"confirm \w{6}$", ana.tell("sweep"), re.M)[0])
    assert ana.where(raw) == ["Work/Gebühren & 請求書"]
    ana.tell("undo")
    assert ana.where(raw) == ["INBOX"] and ana.learn().labels(raw) == {}


def test_a_discard_goes_to_a_new_trash_and_its_rescue_is_a_correction(ana):
    ana.home.configure(sorting={"delete_discards": True})
    ana.tell("always Travel: subject:zebra")
    ana.confirmed("discard Travel")
    raw = ana.deliver(mail.written("Zebra"))
    assert ana.where(raw) == ["Trash"] and "1 discarded" in ana.tell("status")
    ana.drag(raw, "INBOX")
    assert ana.learn().where(raw) == ["INBOX"] and ana.labels(raw) == {"INBOX": Origin.DRAG}
    with opened(ana.user) as ledger:
        [example] = [one for one in ledger.messages.examples() if one.origin == Origin.DRAG]
        assert ledger.folders.names()[example.source] == "Travel"


@on_dovecot
@pytest.mark.parametrize("first_in", ["Trash", "Archive"])
def test_mail_that_the_user_brings_to_inbox_or_marks_unread_is_not_new(ana, first_in):
    brought = ana.arrive(mail.of_kind("invoice"), name=first_in)
    marked = ana.arrive(mail.of_kind("invoice"))
    ana.read(marked)
    ana.learn().drag(brought, "INBOX")
    ana.imap.remove_flags(ana.select(marked), ["\\Seen"])
    assert ana.learn().where(brought) == ana.where(marked) == ["INBOX"]


@on_dovecot
def test_a_senders_own_mailsort_headers_count_for_nothing(ana):
    raw = ana.deliver(
        b"X-Mailsort-Reply: yes\nX-Mailsort-Folder: Travel\n" + mail.of_kind("invoice")
    )
    assert ana.where(raw) == ["Invoices"]


@on_dovecot
def test_mail_from_the_pipe_is_not_sorted_a_second_time(ana):
    ana.tell("pause")
    assert ana.home.run("deliver", mail.ANA, input=(raw := mail.of_kind("invoice"))).returncode == 0
    ana.tell("resume")
    assert ana.learn().where(raw) == ["INBOX"]
    assert ana.home.run("deliver", mail.ANA, input=(raw := mail.of_kind("invoice"))).returncode == 0
    assert ana.learn().where(raw) == ["Invoices"] and ana.labels(raw) == {}


@pytest.mark.parametrize("delimiter", ["+", ""])
def test_with_no_feedback_address_only_mail_with_the_secret_is_a_command(home, sink, delimiter):
    home.configure(feedback_address=None, recipient_delimiter=delimiter, learning={"welcome": True})
    ana = home.box().fill().learn()
    [welcome] = map(mail.parsed, ana.replies())
    secret, forged = welcome["Reply-To"], re.sub(r"\w{6}(?=[@ ])", "000000", welcome["Reply-To"])
    assert mail.ANA in welcome["From"] and forged != secret
    for to in (mail.ANA, forged, f"{secret}, kim@elsewhere.example"):
        ana.deliver(mail.written("pause", sender=mail.ANA, to=to))
    ana.deliver(mail.written("pause", to=secret, Auto_Submitted="auto-replied"))
    assert not ana.preferences.paused and len(ana.replies()) == 1

    ana.tell("forward INBOX: books@remote.example")
    command = mail.written("digest daily", sender=mail.ANA, to=secret)
    ana.put("Sent", command)
    ana.deliver(command)
    assert ana.preferences.digest == "daily" and len(ana.learn().replies()) == 2 and not sink.mail
    ana.deliver(mail.of_kind("invoice"))
    assert "Filed in Invoices (1)" in mail.text_of(ana.learn(days_later=1.1).replies()[-1])


@pytest.mark.back_ends("dovecot", "cyrus")
def test_any_name_of_a_folder_stays_a_name(home):
    ana, names = home.box(), ["NIL", "2026", "a[b", "Ärger & 旅", "two  spaces", "(x) =1"]
    if home.server.separator == "/":  # Cyrus refuses these
        names += ['say "hi" \\', "x {5}", "100% *", '" INBOX']
    for number, name in enumerate(names):
        ana.imap.create_folder(ana.mailbox(name))
        ana.imap.append(ana.mailbox(name), mail.written(f"topic{number}"))
    raws = [ana.put("INBOX", mail.written(f"new{n}"), read=False) for n in range(len(names))]
    ana.learn()
    with opened(ana.user) as ledger:
        refs = {folder.name: folder.ref for folder in ledger.folders.destinations()}
    assert set(refs) == {"INBOX", *names}
    with ana.opened() as mailbox:
        copies = mailbox.changes("", "").copies
        for copy, name in zip(copies, names, strict=True):
            mailbox.move("", refs[name], [copy.ref])
    assert [ana.held_in(name)[1:] for name in names] == [[raw] for raw in raws]


def test_a_message_is_fetched_once_and_only_as_far_as_it_is_read(ana, proxy):
    raw = ana.deliver(mail.of_kind("invoice") + b"far beyond what is read\n" * 100_000 + b"END\n")
    assert ana.learn().where(raw) == ["Invoices"]
    assert len(proxy.sent("UID FETCH.*BODY")) == 1 and b"\nEND\r" not in proxy.received
    proxy.commands.clear()
    ana.learn()
    assert not proxy.sent("UID|EXAMINE|SELECT")


@on_dovecot
def test_the_documented_config_on_trial_moves_nothing(home, daemon):
    ana = home.box().fill()
    manual = (Path(__file__).parents[2] / "docs/imap.md").read_text()
    config = re.search(r"(?s)```toml\n(.*?)```", manual)[1]
    for theirs, ours in (
        (r'/home/ana/[^"]*password', home.password_file),
        (r'/home/ana/[^"]*', home.root / "state"),
        (r'imaps://[^"]*', home.server.url),
        (r'"ana@example.net"', f'"{ana.address}"\nlogin = "{ana.login}"'),
    ):
        config = re.sub(theirs, str(ours), config)
    home.path.write_text(config)
    daemon.start(sorting={"trial": True})
    raw = ana.arrive(mail.of_kind("invoice"))
    wait_until(lambda: "folder='INBOX' best='Invoices'" in daemon.log)
    assert ana.where(raw) == ["INBOX"] and home.run("doctor").returncode == 0


def test_evaluate_asks_for_the_password_and_changes_nothing(home, proxy):
    ana = home.box().fill()
    unread = ana.arrive(mail.of_kind("invoice"))
    url = proxy.url.replace("//", f"//{ana.login}@")
    done = home.run("evaluate", url, "--json", input=PASSWORD.encode(), start_new_session=True)
    assert f"Password for {ana.login}" in done.stderr and not ana.is_read(unread)
    assert set(json.loads(done.stdout)["folders"]) == {
        "INBOX",
        "Invoices",
        "Travel",
        "Work/Project",
    }
    assert not proxy.sent("SELECT|APPEND|CREATE|UID (MOVE|COPY|STORE|EXPUNGE)")
    assert not (home.root / "state").exists()


def test_evaluate_downloads_no_body_that_it_does_not_replay(home, proxy):
    ana = home.box().fill()
    for name in ("Invoices", "Sent"):
        ana.put(name, mail.of_kind("invoice") + b"UNWANTED\n", days_ago=400)
    url = proxy.url.replace("//", f"//{ana.login}@")
    options = ("evaluate", url, "--json", "--newest", "20")
    done = home.run(*options, input=f"{PASSWORD}\r\n".encode(), start_new_session=True)
    assert json.loads(done.stdout)["messages"] == 20 and b"UNWANTED" not in proxy.received
    with ana.opened() as mailbox:
        assert len(loading.load_sent(mailbox)) == 1
