"""Only the user's own words are run: no quotation and no signature, however the mail is built."""

import base64
import textwrap

import pytest
from asn1crypto import cms

from mailsort.feedback import reading
from mailsort.learn.filter import Folder
from tests.support import mail
from tests.support.client_texts import KIM, QUOTATION_HEADS, SIGNATURES

FOLDERS = [Folder(1, "INBOX", "inbox"), Folder(2, "Bills"), Folder(3, "Work/Travel")]
RULE = "always Bills: from:billing@power-company.example.net & subject:statement"
ADD = "add Bills: receipt"


def part(text, kind="text/plain; charset=utf-8", more=""):
    return f"Content-Type: {kind}\n{more}\n{text}\n"


def multipart(kind, *parts):
    inside = "".join(f"--{kind}\n{one}" for one in parts)
    return part(f"{inside}--{kind}--", f"multipart/{kind}; boundary={kind}")


def html(text):
    return part(text, "text/html; charset=utf-8")


def commands(entity, subject="my filter"):
    raw = f"Subject: {subject}\n{entity}".encode()
    found = reading.from_mail(raw, FOLDERS).lines
    assert reading.from_mail(mail.crlf(raw), FOLDERS).lines == found
    return found


@pytest.mark.parametrize("client", QUOTATION_HEADS)
def test_a_quotation_without_marks_is_not_run(client):
    quotation = f"{QUOTATION_HEADS[client]}\n\npause\ndiscard Bills"
    for command in (RULE, ADD):
        for gap in ("\n", "\n\n"):
            assert commands(part(command + gap + quotation)) == [command]
    assert commands(part(quotation)) == []


@pytest.mark.parametrize("signature", SIGNATURES)
def test_a_signature_is_not_run_joins_no_command_and_draws_no_error(signature):
    for command in (RULE, ADD):
        for gap in ("\n", "\n\n"):
            assert commands(part(command + gap + signature)) == [command]
    assert commands(part(signature), subject="status") == ["status"]


@pytest.mark.parametrize(
    "text",
    [
        "Add Bills: a\nAdd Travl: b",
        "Add Bills: a\n\nAdd Holidays: b",
        "Add Bills: a\nAd Travel: b\nAd Bills: c",
        "Add Bills: a\n\nDigest monthly",
        "Add Bills: a\n\nAdd ticket to Travel",
        "Add Bills: a\n\nWhy did the invoice go there?",
        "Add Bills: a\nAdd Travel: from:www.rail.example",
        "Status\nFolders\nHistory",
    ],
)
def test_a_further_command_is_kept_even_if_it_is_wrong(text):
    assert commands(part(text)) == [line for line in text.splitlines() if line]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Hello Mailsort\nStatus\n{ADD}", ["Status", ADD]),
        ("Hello Mailsort\nStatus", ["Status"]),
        (f"Here are 10 changes for 2026:\n{ADD}", [ADD]),
        (f"Two things: first this\nand then: that\n{ADD}", [ADD]),
        (f"{ADD}\nAna\nundo", [ADD, "undo"]),
        (f"{ADD}\nAna\nPS: Status", [ADD, "Status"]),
        (f"Kim skrev:\n> pause\n\n{ADD}", [ADD]),
        (f"> {'so many words ' * 5}\npause\n> more\n\n{ADD}", [ADD]),
        ("> Shall I go on?\nresume\n> Good", ["resume"]),
        ("add Bills:\n- a\n- b\nAna Lee", ["add Bills: a, b"]),
        ("add Bills:\nfrom:a@b.c\nsubject:d", ["add Bills: from:a@b.c, subject:d"]),
        ("add Bills: a,\nVon meinem iPhone gesendet", ["add Bills: a,"]),
        ("add Bills: a,\niPad, iPhone case,\nb", ["add Bills: a, iPad, iPhone case, b"]),
    ],
)
def test_the_users_own_lines_are_kept(text, expected):
    assert commands(part(text)) == expected


@pytest.mark.parametrize(
    "command",
    [
        "add Travel: boarding pass, Deutsche Bahn, Air France, seat reservation, hotel booking,"
        " from:tickets@rail.example, subject:Your Trip Details, car hire = 1.5, ferry ticket",
        "always Bills: from:billing@power-company.example.net & subject:monthly statement 2026"
        " & subject:is ready now",
        "add Bills: счёт на оплату, квитанция об оплате, выписка по счёту, акт сверки за квартал",
    ],
)
def test_a_wrapped_command_is_whole_wherever_it_breaks(command):
    for padding in range(40):
        padded = command.replace(": ", f": {'x' * padding}x {'& ' * ('&' in command)}", 1)
        for width in (72, 76, 78):
            text = textwrap.fill(padded, width, break_on_hyphens=False)
            assert commands(part(f"{text}\n\nAna")) == [padded], text


def opaquely_signed(entity):
    signed = {
        "version": "v1",
        "digest_algorithms": [],
        "encap_content_info": {"content_type": "data", "content": entity.encode()},
        "signer_infos": [],
    }
    der = cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()
    return smime(der)


def smime(der):
    return part(
        base64.encodebytes(der).decode(),
        "application/pkcs7-mime; smime-type=signed-data; name=smime.p7m",
        "Content-Transfer-Encoding: base64\nContent-Disposition: attachment; filename=smime.p7m\n",
    )


CLEARSIGNED = (
    "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{}\n"
    "-----BEGIN PGP SIGNATURE-----\n\nundo\n-----END PGP SIGNATURE-----"
)
PICTURE = part("GIF89a", "image/gif; name=logo.gif")
NOTES = part("pause", "text/plain; name=notes.txt", "Content-Disposition: inline\n")
BODIES = {
    "clearsigned": part(CLEARSIGNED.format(f"- - {ADD}\n- -- \npause")),
    "clearsigned html": html(CLEARSIGNED.format(ADD).replace("\n", "<br>")),
    "pgp/mime": multipart("signed", part(ADD), part("pause", "application/pgp-signature")),
    "protected headers": multipart("mixed", part("Subject: x", "text/rfc822-headers"), part(ADD)),
    "opaque s/mime": opaquely_signed(multipart("alternative", part(ADD), html(ADD))),
    "picture first": multipart("related", PICTURE, html(ADD)),
    "attachment first": multipart("mixed", part("pause", "text/plain; name=a.txt"), part(ADD)),
    "message first": multipart("mixed", part(part("pause"), "message/rfc822"), part(ADD)),
    "text around a picture": multipart("mixed", part("Hi"), PICTURE, part(ADD), NOTES),
    "text attached inline": multipart("mixed", part(ADD), part("pause")),
    "named body": multipart("mixed", NOTES.replace("pause", ADD), NOTES),
    "empty plain text": multipart("alternative", part(""), multipart("related", html(ADD))),
    "comments": part(
        base64.b64encode(ADD.encode("utf-16-be")).decode(),
        "TEXT/Plain (typed); charset=utf-16be (wide)",
        "Content-Transfer-Encoding: Base64 (RFC 2045) \n",
    ),
    "enriched": part("add <bold>Bills</bold>:\nreceipt\n\n<excerpt>pause", "text/enriched"),
    "html, source wrapped": html("add\n  Bills: receipt<pre class=moz-signature>pause</pre>"),
    "html, preformatted": html(f'<div style="white-space:pre-wrap">Hi\n{ADD}\n\nAna</div>'),
    "thunderbird": html(
        f"<div class=moz-cite-prefix>{ADD}<br><br>Kim skrev:</div><blockquote>pause</blockquote>"
    ),
    "gmail, under the quotation": html(
        f"<div class=gmail_quote><div>Kim wrote:</div><blockquote>pause</blockquote>{ADD}</div>"
    ),
    "marked only in the html": multipart(
        "alternative",
        part(f"{ADD}\n\nstatus\n\npause"),
        html(f"{ADD}<div class=gmail_signature>status</div><blockquote>pause</blockquote>"),
    ),
}


@pytest.mark.parametrize("how", BODIES)
def test_signed_and_unusual_bodies_are_read(how):
    assert commands(BODIES[how]) == [ADD]


@pytest.mark.parametrize(
    "entity",
    [
        part(f"{KIM} wrote:\n{CLEARSIGNED.format('pause')}"),
        multipart("mixed", part(""), NOTES),
        multipart("mixed", part(""), opaquely_signed(part("pause"))),
        smime(b"\x30\x80damaged"),
    ],
)
def test_what_is_signed_by_others_attached_or_damaged_runs_nothing(entity):
    assert commands(entity) == []


def test_a_signed_command_with_a_signature_is_answered_without_an_error(ana):
    text = CLEARSIGNED.format("Add Travel: ferry\n\nAna Lee\nMore information: www.example.com")
    ana.deliver(mail.written("my filter", text, to=ana.secret_address))
    [reply] = ana.replies()
    assert "information" not in mail.text_of(reply) and ana.history() == ["add Travel: ferry"]
