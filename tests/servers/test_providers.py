"""An account behind an imitation of each large provider, and the quirks that several share."""

import json
import re
import time
from contextlib import ExitStack

import pytest

from mailsort.learn.examples import Origin
from mailsort.state import resting
from tests.servers.test_imap_faults import renumber
from tests.support import mail, providers
from tests.support.home import FILED, wait_until
from tests.support.providers import Gmail, ICloud, Microsoft365, NetEase, ProtonBridge, Yahoo

pytestmark = [pytest.mark.back_ends("dovecot"), pytest.mark.filterwarnings("ignore")]

LOGIN = "AUTHENTICATE|LOGIN"


@pytest.fixture
def behind(home):
    """A function of the provider, which returns Ana and the running imitation."""
    with ExitStack() as stack:

        def start(kind):
            provider = stack.enter_context(kind(home.server.port))
            ana = home.box(server=provider.url)
            provider.furnish(ana)
            return ana.fill(filed=filed_at(provider)), provider

        yield start


@pytest.fixture
def submission(home):
    relay = providers.Submission().start()
    home.account(relay=f"smtp://127.0.0.1:{relay.port}")
    yield relay
    relay.stop()


def filed_at(provider):
    return {kind: provider.folder_prefix * (name != "INBOX") + name for kind, name in FILED.items()}


@pytest.mark.parametrize("kind", [Gmail, Microsoft365, ICloud, Yahoo, NetEase, ProtonBridge])
def test_sorting_drags_commands_and_forwards(behind, submission, daemon, kind):
    def arrive(raw):
        provider.on_storing(ana, ana.arrive(raw), "INBOX")
        return raw

    def place(raw):
        return [name for name in ana.where(raw) if name != Gmail.all_mail]

    ana, provider = behind(kind)
    filed = filed_at(provider)
    daemon.start(learning={"poll_seconds": 0.5})
    wait_until(ana.user.filter_path.exists)
    first = arrive(mail.of_kind("invoice"))
    wait_until(lambda: place(first) == [filed["invoice"]])

    arrive(
        mail.written("forward Travel: me@remote.example", sender=mail.ANA, to=ana.secret_address)
    )
    [preview] = wait_until(ana.replies)
    arrive(mail.answer_to(preview, "yes", ana.secret_address))
    wait_until(lambda: any(b"Confirmed" in reply for reply in ana.replies()))
    ticket = arrive(mail.of_kind("travel"))
    [sent] = wait_until(lambda: submission.mail)
    wait_until(lambda: place(ticket) == [filed["travel"]])
    copy, original = mail.parsed(sent.content), mail.parsed(ticket)
    assert copy["Reply-To"] == original["From"] and copy["Subject"] == original["Subject"]
    assert original["From"].addresses[0].domain in copy["From"].addresses[0].display_name
    assert mail.lf(sent.content).partition(b"\n\n")[2] == ticket.partition(b"\n\n")[2]

    ana.imap.move(ana.select(first, filed["invoice"]), "INBOX")
    wait_until(lambda: ana.labels(first) == {"INBOX": Origin.DRAG})
    assert len(re.findall("WARNING|ERROR", daemon.log)) <= (kind in (ICloud, Yahoo)), daemon.log


def test_a_forward_keeps_the_senders_own_reply_to_and_never_loops(ana, submission):
    ana.tell("always Travel: subject:zebra\nforward Travel: me@remote.example")
    sender = '"Zoë \\"Z\\" Müller" <zoe@elsewhere.example>'
    ana.deliver(
        mail.written("Zebra", sender=sender, Reply_To="club@elsewhere.example", Cc=mail.BOB)
    )
    [sent] = submission.mail
    copy = mail.parsed(sent.content)
    assert copy.get_all("Reply-To") == ["club@elsewhere.example"] and not copy["Cc"]
    assert "Müller" in copy["From"].addresses[0].display_name and copy["To"] == "me@remote.example"
    ana.deliver(mail.lf(sent.content))
    assert len(submission.mail) == 1


def test_a_server_that_throttles_is_left_alone_with_one_log_line(behind, daemon):
    ana, provider = behind(Microsoft365)
    ana.learn()
    daemon.start(learning={"poll_seconds": 0.2})
    wait_until(lambda: provider.sent("IDLE"))
    provider.is_throttling = True
    raw = ana.arrive(mail.of_kind("invoice"))
    rest = wait_until(lambda: resting.current(ana.user.state))
    time.sleep(1)  # for a command that was under way
    before = len(provider.commands)
    report = ana.home.run("report", "--json")
    assert "throttled" in ana.home.run("doctor").stdout and 290 < rest.seconds <= 300
    assert json.loads(report.stdout)[0]["mode"] == "stopped" and "throttled" in report.stderr
    assert provider.commands[before:] in ([], ["LOGOUT"]) and daemon.log.count("throttled") == 1

    daemon.stop()
    provider.is_throttling = False
    (ana.user.state / "imap-resting.json").unlink()
    assert ana.learn().where(raw) == ["Invoices"]


def test_the_days_limit_is_no_wrong_password(behind):
    ana, gmail = behind(Gmail)
    gmail.allowance = 10_000
    for _ in range(2):
        with pytest.raises(resting.Resting, match="bandwidth") as rest:
            ana.learn()
    assert len(gmail.sent(LOGIN)) == 1 and rest.value.seconds > 3500
    (ana.user.state / "imap-resting.json").unlink()
    with pytest.raises(resting.Resting):
        ana.learn()
    assert len(gmail.sent(LOGIN)) == 2 and not (ana.user.state / "imap-refused.json").exists()


def test_a_calendar_of_ones_own_is_a_folder_like_any_other(home):
    ana = home.box().fill(filed={"invoice": "Calendar", "travel": "Tasks", "personal": "INBOX"})
    assert ana.where(ana.learn().deliver(mail.of_kind("invoice"))) == ["Calendar"]


def test_an_original_that_outlasts_its_move_is_never_expunged(ana, proxy):
    proxy.meddle = lambda c: c.replace("MOVE", "COPY").encode() if "UID MOVE" in c else None
    raw = ana.deliver(mail.of_kind("invoice"))
    assert ana.learn().where(raw) == ["INBOX", "Invoices"] and not proxy.sent("UID EXPUNGE")


def test_a_folder_that_proton_makes_is_under_folders(behind):
    ana, _ = behind(ProtonBridge)
    issues = [ana.put("INBOX", mail.of_kind("newsletter"), days_ago=days) for days in range(12)]
    ana.learn().confirmed("suggest")
    assert ana.where(issues[0])[0].startswith("Folders/")


def test_a_message_that_cannot_be_moved_holds_up_no_other(ana, proxy):
    bad, *good = (ana.arrive(mail.of_kind("invoice")) for _ in range(4))
    [uid] = ana.select(bad)
    proxy.meddle = lambda c: "NO Internal error" if re.match(rf"UID MOVE \S*\b{uid}\b", c) else None
    assert [ana.learn().where(raw) for raw in (bad, *good)] == [["INBOX"], *[["Invoices"]] * 3]


def test_what_cannot_be_fetched_is_reported_once_and_then_left_for_longer(behind, caplog):
    ana, yahoo = behind(Yahoo)
    ana.learn().learn()
    yahoo.commands.clear()
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]
    assert len(yahoo.sent("UID FETCH.*BODY")) == 2  # before and after its move
    assert ana.learn(days_later=1) and len(yahoo.sent("UID FETCH.*BODY")) > 2
    assert caplog.text.count("cannot be read now") == 1


@pytest.mark.parametrize("left_out_of", [rb"\* STATUS", rb"\* OK", rb"\* \w+"])
def test_uidvalidity_may_be_left_out_of_any_answer(home, proxy, left_out_of):
    proxy.rewrite = lambda data: re.sub(rb"(%s .*?)UIDVALIDITY \d+" % left_out_of, rb"\1X 1", data)
    ana = home.box().fill().learn()
    ana.drag(raw := ana.deliver(mail.of_kind("invoice")), "Travel")
    assert ana.learn().labels(raw) == {"Travel": Origin.DRAG}


def test_mail_that_comes_with_a_new_uidvalidity_is_sorted(ana):
    raw = ana.arrive(mail.of_kind("invoice"))
    renumber(ana, "INBOX")
    assert ana.learn().where(raw) == ["Invoices"] and len(ana.held_in("INBOX")) == 12


def test_a_server_that_takes_only_authenticate_is_logged_in_to(home, proxy):
    proxy.meddle = lambda command: "BAD Unknown command" if command.startswith("LOGIN") else None
    assert home.run("learn", mail.ANA).returncode == 0


def test_an_inbox_that_will_not_open_is_reported_in_the_servers_words(home, proxy):
    proxy.meddle = lambda command: "NO Unsafe Login" if command.startswith("EXAMINE") else None
    said = home.run("learn", mail.ANA).stderr
    assert "Unsafe Login" in said and "renamed" not in said


def test_report_and_status_show_an_account_that_has_stopped(ana, daemon):
    def row():
        return json.loads(ana.home.run("report", "--json").stdout)[0]

    assert row()["mode"] == "stopped" and "is not running" in ana.tell("status")
    daemon.start()
    assert row()["mode"] == "on" and "not being sorted" not in ana.tell("status")
    daemon.stop()
    ana.home.password_file.write_text("changed at the provider\n")
    daemon.start()
    wait_until(lambda: "Correct the password" in (row()["problem"] or ""))


def test_a_trial_lists_each_move_with_its_fix_and_ends_with_start(home):
    home.configure(sorting={"trial": True})
    ana = home.box().fill().learn()
    tried = [ana.arrive(mail.of_kind("invoice")) for _ in range(25)]
    assert ana.learn().tell("recent").count("Would have gone to Invoices") == 25
    ticket = ana.deliver(mail.of_kind("travel"))
    ana.tell(mail.links_in(ana.answer_to("recent"))["belongs in INBOX"])
    assert ana.labels(ticket) == {"INBOX": Origin.DRAG} and ana.where(tried[0]) == ["INBOX"]
    assert ana.verdict(mail.of_kind("travel")).detail == "INBOX"
    ana.tell("start")
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]


def test_status_tells_what_the_daemon_has_loaded(ana, daemon):
    daemon.start(sorting={"trial": True})
    ana.home.configure(sorting={"trial": False})
    said = ana.home.run("tell", mail.ANA, "status").stdout
    assert "is on trial" in said and "has not loaded the change" in said
