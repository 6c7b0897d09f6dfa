"""Commands as mail: how people write them, who may send them, and the replies."""

import re
import textwrap
from urllib.parse import unquote

import pytest
from selectolax.lexbor import LexborHTMLParser

from mailsort import limits
from mailsort.feedback import reading
from mailsort.feedback.language.parsing import parse
from mailsort.learn.filter import Folder
from mailsort.mail import wire
from tests.support import mail
from tests.support.mail import BOB

CLEAN = (
    'add Invoices: invoice, "amount due", from:billing@example.net, receipt, payment, more,'
    ' "direct debit order", statement'
)
FOLDERS = [Folder(1, "INBOX", "inbox"), Folder(2, "Invoices")]


def body(text, kind="plain", subject="Hello"):
    return f"Subject: {subject}\nContent-Type: text/{kind}; charset=utf-8\n\n{text}\n".encode()


def with_attachment(attached, subject="Hello", text=CLEAN, **options):
    outer = mail.parsed(mail.written(subject, text))
    outer.add_attachment(attached, **options)
    return outer.as_bytes()


AS_WRITTEN = {
    "subject": mail.written(CLEAN),
    "subject and body": mail.written(CLEAN, CLEAN),
    "re and fwd": mail.written(f"RE: Fwd: {CLEAN}"),
    "upper case": body(CLEAN.upper()),
    "crlf": mail.crlf(body(f"\n\n  {CLEAN}  \n\n")),
    "curly": body(re.sub(r'"(.*?)"', "“\\1”", CLEAN).replace(" ", "\u00a0")),
    "letter": body(
        f"Hi mailsort,\n\nPlease {CLEAN}.\n\nKeep up the good work!\nThanks,\nAda\nMore: x.example"
    ),
    "signature": body(f"{CLEAN}\n-- \npause"),
    "phone": body(f"{CLEAN}\n\nSent from my phone"),
    "html": body(
        f"<div>Hi</div><div>{CLEAN.replace('Invoices', '<b>Invoices</b>')}<br></div>"
        "<blockquote>pause</blockquote>",
        "html",
    ),
    "outlook link": body(CLEAN.replace(".net", ".net<mailto:billing@example.net>")),
    "flowed": body(" \n".join(textwrap.wrap(CLEAN, 66)), "plain; format=flowed"),
    "flowed, delsp": body(f"{CLEAN[:70]} \n{CLEAN[70:]}", "plain; format=flowed; delsp=yes"),
    **{f"wrapped at {n}": body(textwrap.fill(CLEAN, n)) for n in (40, 72, 76, 96)},
    "top post": body(
        f"{CLEAN}\n\nOn Monday, mailsort\n<sort@example.org> wrote:\n> pause",
        subject="Re: [mailsort] undo",
    ),
    "bottom post": body(f"On Monday, Kim wrote:\n> pause\n\n{CLEAN}"),
    "unmarked quote": body(f"{CLEAN}\n\nAm Montag schrieb Kim:\npause"),
    "outlook quote": body(f"{CLEAN}\n\nFrom: Kim\nSent: Monday\nSubject: hi\n\npause"),
    "foreign quote": body(f"{CLEAN}\n\nLähettäjä: Kim\nAihe: hei\n\npause"),
    "inline forward": body(
        f"{CLEAN}\n\n---------- Forwarded message ---------\npause", subject="Fwd: pause"
    ),
    "attached text": with_attachment("pause", filename="notes.txt"),
    "attached mail": with_attachment(mail.parsed(mail.written("pause", "pause")), "Fwd: pause"),
}


@pytest.mark.parametrize("how", AS_WRITTEN)
def test_mail_as_people_write_it_means_the_clean_command(how):
    assert [parse(line, FOLDERS) for line in reading.from_mail(AS_WRITTEN[how]).lines] == [
        parse(CLEAN, FOLDERS)
    ]


def test_a_forwarded_subject_is_never_run():
    hostile = mail.parsed(mail.written("discard Invoices", "pause"))
    assert reading.from_mail(with_attachment(hostile, "Fwd: discard Invoices", "")).lines == ["why"]
    assert reading.from_mail(
        body("-----Original Message-----\npause", subject="FW: pause")
    ).lines == ["why"]


def test_a_trailing_space_or_comma_does_not_swallow_the_next_command():
    raw = body("add Invoices: a \nadd Invoices: b,\nundo", "plain; format=flowed")
    assert reading.from_mail(raw).lines == ["add Invoices: a", "add Invoices: b,", "undo"]


LONG = "add Invoices: application, candidate, interview, hiring, cover letter,"
RULE = "always Invoices: from:mum@example.net & subject:visit & subject:weekend"


@pytest.mark.parametrize(
    ("subject", "text", "expected"),
    [
        ("Undo", "undo 2", ["undo 2"]),
        ("Fwd: pause", "Välitetty viesti alkaa:\n\n> Aihe: pause", ["why"]),
        ("", "That last change was great, everything is where it should be: no need to\nundo.", []),
        ("", f"{LONG}\nresume", [f"{LONG} resume"]),
        ("", f"{RULE}\nAna", [RULE]),
        ("", f"{RULE}\nOn Thu, Dec 31, 2026 mailsort <\nsort@example.org> wrote:\n> x", [RULE]),
        ("", "always Invoices: a\n& from:b@c.d", ["always Invoices: a & from:b@c.d"]),
        ("", "add Invoices:\n- a\n- b\n- c\n\nAna", ["add Invoices: a, b, c"]),
        ("", "add Invoices: a,\nfrom: b@c.d\nstatus", ["add Invoices: a, from: b@c.d", "status"]),
        ("", "add Invoices: a,\nThanks,\nAna\nPS: *status*", ["add Invoices: a,", "status"]),
        (
            "",
            "Yes, confirm abc234\nLes\nHelp desk: x@y.z\nUse of this mail is limited.",
            ["confirm abc234"],
        ),
        ("", "Den 5 jan. skrev Kim <k@x.y>:\npause", []),
    ],
)
def test_only_what_was_meant_as_a_command_is_read(subject, text, expected):
    assert reading.from_mail(body(text, subject=subject)).lines == expected


def command(box, raw, to=None, sender=mail.ANA):
    """Through the pipe hook. Returns the new replies."""
    before = box.replies()
    done = box.home.run("deliver", to or box.secret_address, "-f", sender, input=raw)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    return [reply for reply in box.replies() if reply not in before]


def test_the_reply_is_threaded_marked_and_has_links_that_work(ana):
    request = mail.written("", "add Travel: map", References="<first@x>")
    [reply] = command(ana, request)
    headers, id = mail.parsed(reply), mail.parsed(request)["Message-ID"]
    assert (headers["In-Reply-To"], headers["References"]) == (id, f"<first@x> {id}")
    assert (headers["Auto-Submitted"], headers["Reply-To"]) == ("auto-replied", ana.secret_address)
    links = [
        unquote(a.attributes["href"])
        for a in LexborHTMLParser(mail.text_of(reply, "html")).css("a")
    ]
    more, less, undo = (
        link.removeprefix(f"mailto:{ana.secret_address}?subject=") for link in links
    )
    assert (more, less) == ("more Travel: map", "less Travel: map")
    ana.tell(more)
    assert "since that link was made" in ana.refusal(undo)
    assert "Undone: add Travel" in ana.tell(f"undo\ntry {undo}")
    assert command(ana, request) == [] and ana.tell("history").count("add Travel") == 1


def test_an_unmarked_quotation_of_a_reply_runs_nothing(ana):
    [reply] = command(ana, mail.written("help"))
    for kind in ("plain", "html"):
        assert reading.from_mail(body("status\n" + mail.text_of(reply, kind), kind)).lines == [
            "status"
        ]


@pytest.mark.parametrize(
    ("headers", "to", "sender"),
    [
        ({}, "sort@example.org", mail.ANA),
        ({}, "wrong secret", mail.ANA),
        ({}, None, ""),
        ({"Auto_Submitted": "auto-replied"}, None, mail.ANA),
        ({"Precedence": "bulk"}, None, mail.ANA),
    ],
)
def test_a_refused_command_changes_nothing_and_gets_no_reply(ana, headers, to, sender):
    to = ana.secret_address.replace("@", "0@") if to == "wrong secret" else to
    assert command(ana, mail.written("pause", sender=mail.ANA, **headers), to, sender) == []
    assert not ana.learn().preferences.paused


def test_fetched_mail_to_the_secret_address_is_a_command_for_that_user_alone(ana):
    bob = ana.home.box(BOB).learn()
    raw = mail.written("pause", to=ana.secret_address)
    assert (
        command(bob, raw, BOB) == [] and bob.where(raw) == ["INBOX"] and not ana.preferences.paused
    )
    assert command(ana, raw, mail.ANA) and ana.preferences.paused


def test_new_address_ends_the_old_one(ana):
    [reply] = command(ana, mail.written("new address"))
    assert command(ana, mail.written("pause")) == []
    assert command(ana, mail.written("pause"), mail.parsed(reply)["Reply-To"])


def test_a_forward_set_by_mail_needs_confirm(ana):
    [reply] = command(ana, mail.written("forward Invoices: me@remote.example"))
    assert not ana.preferences.actions
    command(ana, mail.written(re.search(r"confirm \w{6}$", mail.text_of(reply), re.M)[0]))
    assert ana.preferences.actions[0].address == "me@remote.example"


def test_commands_are_rate_limited(ana, monkeypatch):
    monkeypatch.setattr(limits, "COMMAND_MAILS_PER_HOUR", 2)
    for number in range(5):
        ana.deliver(mail.written(f"add Travel: w{number}x", to=ana.secret_address))
    assert len(ana.preferences.votes) == 2
    [reply] = ana.replies()
    assert "Send it again later" in mail.text_of(reply) and b"w2x" in reply


@pytest.mark.parametrize("inline", [True, False])
def test_why_with_a_forwarded_message_keeps_its_text_as_text(ana, inline):
    subject = "Invoice <img src=x> =?utf-8?q?=0ABcc:_x@evil.example?="
    raw = ana.deliver(
        mail.written(subject, "<script>amount due</script> invoice", "billing@power.example")
    )
    subject = wire.one_line(mail.parsed(raw)["Subject"])
    request = with_attachment(mail.parsed(raw), "Fwd: x", "why")
    if inline:
        request = body(f"Why?\n\nBegin forwarded message:\nFrom: x\nSubject: {subject}\n\ntext")
    [reply] = command(ana, request)
    page = LexborHTMLParser(mail.text_of(reply, "html"))
    assert "<script>" in page.text() and not page.css("script, img") and page.css("mark")
    assert "Bcc" not in mail.parsed(reply)


def test_a_daily_digest_is_opt_in_and_lists_what_was_done(ana, sink):
    ana.read(ana.deliver(mail.of_kind("invoice")))
    assert not ana.learn(days_later=8).replies()
    ana.clock = 0
    ana.folder("Choir")
    ana.confirmed(
        "digest daily\ndiscard Travel\nforward Invoices: me@remote.example\nadd Choir: rehearsal"
    )
    close = ana.verdict(mail.of_kind("stranger", 0)).confidence
    ana.deliver(mail.of_kind("stranger", 0))
    ana.home.configure(sorting={"threshold": min(close, 0.95)})
    for kind in ("invoice", "travel"):
        ana.deliver(mail.of_kind(kind))
    assert not ana.learn(days_later=0.5).replies()
    [digest] = ana.learn(days_later=0.6).learn(days_later=1.1).replies()
    assert mail.parsed(digest)["Auto-Submitted"] == "auto-generated"
    for heading in (
        "Filed in Invoices (1)",
        "Forwarded to me@",
        "Discarded (1)",
        "Close calls (1)",
        "Learned (4",
    ):
        assert heading in mail.text_of(digest)
