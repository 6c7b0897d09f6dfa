"""What an admin needs before switching it on: the trial, a pilot, opting in, and `report`."""

import json
import re

import pytest

from mailsort import config
from mailsort.daemon import worker
from mailsort.errors import Problem
from mailsort.state.locks import locked
from tests.support import mail
from tests.support.mail import ANA, BOB

TRIED = (
    "it would have moved 10. You later put 4 there, 1 elsewhere, deleted 2, and left 3 in INBOX."
)


def goes_to(box):
    return box.where(box.deliver(mail.of_kind("invoice", to=box.address)))


def attend(box):
    worker.attend(box.home.config, box.user, box.now, 0)


def report(home, *arguments):
    done = home.run("report", "--json", *arguments)
    return {row.pop("user"): row for row in json.loads(done.stdout)}


@pytest.fixture
def tried(ana):
    ana.tell("digest daily")
    ana.home.configure(sorting={"trial": True})
    invoices = [ana.deliver(mail.of_kind("invoice")) for _ in range(10)]
    personal = [ana.deliver(mail.of_kind("personal")) for _ in range(3)]
    ana.learn()
    for raw, name in zip(invoices, [*["Invoices"] * 4, "Travel", "Trash", "Trash"], strict=False):
        ana.drag(raw, name)
    ana.drag(personal[0], "Travel")
    return ana.learn()


@pytest.mark.back_ends("maildir", "dovecot")
def test_status_and_the_digest_say_what_the_trial_would_have_done(tried):
    tried.rename("Invoices", "Bills")
    status = tried.tell("status")
    assert TRIED in status and "0 filed" not in status
    assert "80% right" in status and "also filed 1 message" in status
    assert TRIED in tried.tell("digest now")
    [digest] = tried.learn(days_later=1.01).replies()
    assert TRIED in mail.text_of(digest)


def test_mail_that_a_sieve_rule_filed_is_no_part_of_the_trial(tried):
    raw = tried.deliver(mail.of_kind("invoice"))
    tried.delete(raw)
    tried.put("Travel", raw, read=False)
    assert TRIED in tried.tell("status")


def test_status_tells_a_backlog_from_mistakes(ana):
    ana.folder("Garden")
    ana.tell("always Garden: from:news@gardening.example")
    for age in range(20):
        ana.put("INBOX", mail.of_kind("newsletter"), days_ago=age + 2)
    ana.learn().learn(days_later=2)
    for kind in ("newsletter", "invoice", "personal"):
        ana.deliver(mail.of_kind(kind))
    status = ana.tell("status")
    assert "- 0 would go to another folder" in status
    assert "- 20 that you never moved out of INBOX would be filed" in status
    assert "2 filed" in status and "You corrected 0, and filed 0 more." in status


@pytest.mark.parametrize("name", ["Ana@Example.org", "@example.org"])
def test_in_a_pilot_everyone_else_is_on_trial_and_so_is_a_new_account(ana, name):
    ana.home.configure(sorting={"pilot_users": [name]})
    new = ana.home.box("cem@new.example").fill().learn()
    assert goes_to(ana) == ["Invoices"] and goes_to(new) == ["INBOX"]
    assert "would have moved 1" in new.tell("status")
    assert "only the admin" in new.refusal("start")
    assert "still on trial" in new.tell("resume") and goes_to(new) == ["INBOX"]


def test_a_pilot_user_without_a_domain_is_an_error(home):
    home.configure(sorting={"pilot_users": ["ana"]})
    with pytest.raises(Problem, match='pilot_users has "ana"'):
        config.load(home.path)


def test_an_untouched_users_mail_is_not_read_and_gets_no_header(ana):
    ana.home.configure(sorting={"pilot_users": [ANA], "untouched": True})
    bob = ana.home.box(BOB).fill()
    raw = bob.deliver(mail.of_kind("invoice"))
    attend(bob)
    assert bob.where(raw) == ["INBOX"] and b"X-Mailsort" not in bob.file(raw).read_bytes()
    assert not bob.user.state.exists() and goes_to(ana) == ["Invoices"]
    assert report(ana.home)[BOB]["mode"] == "untouched"


@pytest.mark.parametrize("others", ["trial", "untouched"])
def test_a_user_switches_themselves_on_while_the_admin_allows_it(ana, others):
    home = ana.home
    home.configure(sorting={others: True, "opt_in": True})
    assert goes_to(ana) == ["INBOX"] and "You can send: start" in ana.tell("status")
    ana.deliver(mail.written("Switch it on, please", sender=ANA, to=ana.secret_address))
    assert goes_to(ana) == ["Invoices"] and report(home)[ANA]["mode"] == "on"
    ana.drag(raw := ana.deliver(mail.of_kind("stranger")), "Travel")
    attend(ana)
    assert "Travel" in ana.labels(raw)
    home.configure(sorting={"opt_in": False})
    assert goes_to(ana) == ["INBOX"]
    home.configure(sorting={"opt_in": True})
    ana.tell("undo 2")
    assert goes_to(ana) == ["INBOX"]


def test_without_opt_in_an_untouched_user_cannot_command(ana):
    address = ana.secret_address
    ana.home.configure(sorting={"untouched": True})
    assert not ana.home.run("deliver", address, input=mail.written("pause")).returncode
    assert not ana.replies() and not ana.preferences.paused


def test_report_has_a_row_for_each_user_with_the_worst_first(ana, home):
    bob, _ = home.box(BOB).fill().learn(), home.box("cem@example.org")
    for box in (ana, bob):
        invoices = [box.deliver(mail.of_kind("invoice")) for _ in range(4)]
        others = [box.deliver(mail.of_kind("personal")) for _ in range(3)]
        box.learn()
    bob.drag(invoices[0], "INBOX")
    bob.drag(invoices[1], "Travel")
    bob.drag(invoices[2], "Trash")
    bob.drag(others[0], "Travel")
    bob.drag(others[1], "Junk")
    bob.learn()
    with locked(bob.user.lock_path, 0):
        rows, table = report(home), home.run("report").stdout
    figures = ("seen", "moved", "dragged_back", "drags_needed")
    assert [(user, *(row[key] for key in figures)) for user, row in rows.items()] == [
        (BOB, 7, 4, 2, 1),
        (ANA, 7, 4, 0, 0),
        ("cem@example.org", 0, 0, 0, 0),
    ]
    assert rows[BOB]["last_lesson"] and not rows[ANA]["last_lesson"]
    assert re.search(rf"{BOB} +on +7 +4 +2 +1 +20\d\d-.*\n{ANA} .* never", table)
    assert not re.search("(?i)invoice|travel", table + json.dumps(rows))
    assert list(report(home, "Ana@example.org")) == [ANA]
    assert home.run("report", "nobody@example.org").returncode == 1


def test_report_shows_a_trial_and_goes_on_past_a_damaged_ledger(tried, home):
    home.box(BOB).learn().user.ledger_path.write_bytes(b"nonsense" * 1000)
    done = home.run("report")
    assert "would have moved 10. They later put 4 there" in done.stdout
    assert done.returncode == 1 and f"{BOB}: the ledger cannot be read" in done.stderr
    rows = report(home)
    assert list(rows) == [BOB, ANA] and rows[ANA]["trial"]["left"] == 3
