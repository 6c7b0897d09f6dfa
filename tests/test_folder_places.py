"""Mail reaches the folder that the verdict names, however the server spells and stores it."""

import pytest

from mailsort.hooks.stamp import stamp
from mailsort.learn.examples import Origin
from mailsort.sorter import Sorter
from mailsort.state import filters
from mailsort.verdict import Envelope
from tests.support import mail
from tests.support.home import wait_until
from tests.support.mail import ANA

DOTS = {"separator": ".", "escape": "\\"}


def stamped(box, raw):
    """The stamp's step, its two mailboxes and its folder."""
    filter_ = Sorter(box.home.config, filters.Cache())
    return stamp(box.user, filter_.sort(box.user, raw, Envelope("sieve"))).split("//")[1:-1]


def with_invoices_in(home, directory):
    ana = home.box().fill()
    ana.path("Invoices").rename(ana.root / directory)
    return ana.learn()


@pytest.mark.parametrize(
    ("server", "directory", "mailbox", "name"),
    [
        ({"escape": "\\"}, r".Web.shop\2eexample", "Web/shop.example", "Web/shop.example"),
        (None, r".shop\2eexample", "shop.example", "shop.example"),
        ({"escape": "^"}, ".&APw-^2e^5e2e", "ü.^2e", "ü.^2e"),
        ({"prefix": "INBOX/"}, r".a\2eb", r"INBOX/a\2eb", r"a\2eb"),
        (DOTS | {"prefix": "INBOX."}, r".Tax.24\2f25", "INBOX.Tax.24/25", "Tax/24／25"),
        ({}, ".Bu&Awg-ro", "Bu\u0308ro", "Büro"),
        (None, ".Bu\u0308ro", "Bu\u0308ro", "Büro"),
    ],
)
def test_the_stamp_spells_a_mailbox_as_dovecot_does(home, server, directory, mailbox, name):
    if server is not None:
        home.serve(**server)
    ana = with_invoices_in(home, directory)
    assert stamped(ana, mail.of_kind("invoice")) == ["file", mailbox, mailbox, name]
    assert ana.file(ana.deliver(mail.of_kind("invoice"))).parents[1].name == directory


def test_a_slash_in_a_level_is_not_nesting(home):
    home.serve(**DOTS)
    ana = with_invoices_in(home, r".Trash\2fRecycling")
    ana.tell("add Trash/Recycling: bins")
    assert ana.verdict(mail.of_kind("invoice")).folder == "Trash／Recycling"


@pytest.mark.parametrize("directory", [r".http:\2f\2fshop", r".Bills\2f"])
def test_a_name_that_would_break_the_stamp_keeps_mail_in_inbox_and_says_so(home, directory):
    home.serve(**DOTS)
    ana = with_invoices_in(home, directory)
    assert stamped(ana, mail.of_kind("invoice")) == ["file", "INBOX", "INBOX", "INBOX"]
    assert ana.file(ana.deliver(mail.of_kind("invoice"))).parents[1].name == directory


def test_a_trash_that_is_missing_is_named_with_the_servers_prefix(home):
    home.serve(separator=".", prefix="INBOX.")
    ana = home.box().fill().learn()
    ana.confirmed("discard Invoices")
    assert stamped(ana, mail.of_kind("invoice"))[:2] == ["trash", "INBOX.Trash"]


def test_an_exported_script_spells_a_mailbox_as_dovecot_does(home):
    home.serve(prefix="INBOX/", escape="\\")
    with_invoices_in(home, r".shop\2eexample")
    assert 'fileinto "INBOX/shop.example";' in home.run("export-sieve", ANA).stdout


def with_inbox_at(home, pattern, is_read=True):
    """Returns the user, and their INBOX."""
    ana = home.box().fill()
    inbox = home.root / pattern.format(domain="example.org", local="ana", user=ANA)
    inbox.mkdir(parents=True)
    for box in ("cur", "new", "tmp"):
        (ana.root / box).rename(inbox / box)
    if is_read:
        home.serve(inbox=f"{home.root}/{pattern}")
    return home.box(), inbox


@pytest.mark.parametrize(
    ("pattern", "is_read"),
    [
        ("inboxes/{user}", True),
        ("mail/{domain}/{local}/Maildir/.Incoming", True),
        ("mail/{domain}/{local}/Maildir/.INBOX", False),
        ("mail/{domain}/{local}/Maildir/INBOX", False),
    ],
)
def test_inbox_at_its_own_path_teaches_and_takes_mail_replies_and_sweeps(home, pattern, is_read):
    ana, inbox = with_inbox_at(home, pattern, is_read)
    assert ana.learn().labels(mail_in(inbox)[0]) == {"INBOX": Origin.FOUND}
    assert len(filters.load(ana.user).setup.folders) == 4
    assert ana.file(ana.deliver(mail.of_kind("personal"))).parents[1] == inbox
    home.run("deliver", ana.secret_address, input=mail.written("help", sender=ANA))
    assert any(b"X-Mailsort-Reply" in raw for raw in mail_in(inbox))

    raw = ana.put("INBOX", mail.of_kind("invoice"), read=False)
    ana.tell("confirm " + ana.tell("sweep").split()[-1])
    assert ana.where(raw) == ["Invoices"]
    ana.tell("undo")
    assert ana.file(raw).parents[1] == inbox and not (ana.root / "cur").exists()


def mail_in(folder):
    return [path.read_bytes() for path in sorted(folder.glob("*/*"))]


def test_evaluate_finds_inbox_at_its_own_path(home):
    ana, _ = with_inbox_at(home, "mail/{domain}/{local}/Maildir/.INBOX", is_read=False)
    assert len(ana.as_evaluated()) == 48


def test_an_inbox_outside_the_maildir_is_made_unless_its_disk_is_missing(ana, home):
    home.serve(inbox=f"{home.root}/inboxes/{{user}}")
    (home.root / "inboxes").mkdir()
    assert home.run("learn", ANA).returncode == 0
    assert home.run("deliver", ANA, input=mail.of_kind("personal")).returncode == 75
    (home.root / "inboxes" / mail.BOB).mkdir()
    ana.deliver(mail.of_kind("personal"))
    assert len(mail_in(home.root / "inboxes" / ANA)) == 1


def test_the_watcher_sees_an_inbox_outside_the_mail_root(home, daemon):
    ana, inbox = with_inbox_at(home, "inboxes/{user}")
    daemon.start(learning={"poll_seconds": 600})
    wait_until(ana.user.filter_path.exists)
    (inbox / "cur" / "copy:2,S").write_bytes(ana.held_in("Invoices")[0])
    wait_until(lambda: filters.load(ana.user).model.dragged.any(), seconds=20)
