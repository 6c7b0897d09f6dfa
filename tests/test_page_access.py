"""Who gets in to the page, and what they can reach."""

import os
import signal
from pathlib import Path

import pytest

from mailsort import config
from mailsort.errors import Problem
from mailsort.mail import wire
from mailsort.state import filters, passes
from tests.support import mail, page
from tests.support.home import wait_until
from tests.support.page import Visitor, link_for

SCREENS = ["/", "/moved", "/folders", "/folders/2", "/profile", "/profile/terms", "/settings"]


@pytest.fixture
def listen(ana, daemon):
    return page.start(daemon)


@pytest.fixture
def visitor(ana, listen):
    return Visitor(listen).sign_in(link_for(ana))


def folder_id(box, name):
    return next(one.id for one in filters.load(box.user).setup.folders if one.name == name)


def test_a_link_works_once_and_fetching_it_signs_nobody_in(ana, home, listen, daemon):
    link = home.run("page").stdout.strip()
    scanner, user, latecomer = Visitor(listen), Visitor(listen), Visitor(listen)
    assert scanner.get(link).status == 200
    for path in [*SCREENS, "/act?do=pause"]:
        answer = scanner.get(path)
        assert (answer.status, mail.ANA in answer.html) == (401, False)
    assert scanner.post("/do", act="pause").status == 401

    assert user.sign_in(link).is_signed_in
    assert latecomer.post(link).status == 403
    latecomer.cookies["mailsort"] = link_for(ana).rpartition("/")[2]  # a link is no session
    assert not latecomer.is_signed_in

    kept = b"".join(path.read_bytes() for path in ana.user.state.glob("passes/*"))
    kept += " ".join(map(str, ana.user.state.rglob("*"))).encode() + daemon.log.encode()
    for secret in (link.rpartition("/")[2], user.cookies["mailsort"], user.key):
        assert secret.encode() not in kept


def test_links_and_sessions_expire(ana):
    for kind, lasts in (("link", 15 * 60), ("session", 30 * 86400)):
        token = passes.issue(ana.user, ana.secret, kind, 1000)
        assert passes.is_valid(ana.user, ana.secret, kind, token, 1000 + lasts - 1)
        assert not passes.is_valid(ana.user, ana.secret, kind, token, 1000 + lasts)


def test_what_ends_a_session(ana, home, listen):
    def signed_in():
        return Visitor(listen).sign_in(link_for(ana))

    phone, laptop, work = signed_in(), signed_in(), signed_in()
    stolen = dict(phone.cookies)
    phone.post("/sign-out")
    phone.cookies = stolen
    assert (phone.is_signed_in, laptop.is_signed_in) == (False, True)
    laptop.post("/sign-out", everywhere="yes")
    assert not work.is_signed_in

    phone, link = signed_in(), link_for(ana)
    ana.tell("new address")
    assert (phone.is_signed_in, laptop.post(link).status) == (False, 403)

    phone = signed_in()
    assert home.run("erase", mail.ANA).returncode == 0
    ana.learn()
    assert not phone.is_signed_in


def test_the_last_owner_of_an_address_is_shut_out(ana, home, visitor):
    ana.root.rename(home.root / "gone")
    heir = home.box()
    heir.put("INBOX", mail.written("For the new owner"))
    assert visitor.get("/").status != 200
    heir.learn()
    assert "For the new owner" not in visitor.get("/").html
    assert not visitor.is_signed_in


def test_a_visit_right_after_a_restore_is_no_error(ana, home, visitor):
    home.run("backup", home.root / "backup", check=True)
    home.run("restore", ana.address, "--from", home.root / "backup", check=True)
    assert visitor.get("/").status in (200, 503)
    wait_until(lambda: visitor.is_signed_in)


def test_the_form_answers_alike_and_sends_only_a_few_links(ana, home, listen):
    bob, stranger = home.box(mail.BOB).fill(2).learn(), Visitor(listen)
    known = stranger.post("/sign-in", address=" Ana@Example.org ")
    unknown = stranger.post("/sign-in", address="nobody@example.org")
    assert (known.status, known.html) == (unknown.status, unknown.html)
    [sent] = wait_until(ana.replies)
    assert Visitor(listen).sign_in(page.link_in(mail.text_of(sent))).is_signed_in

    for address in [mail.ANA] * 8 + [mail.BOB]:
        assert stranger.post("/sign-in", address=address).html == known.html
    wait_until(bob.replies)  # links are sent in turn
    assert len(list(ana.user.state.glob("passes/link-*"))) == 2  # and one has been used
    assert 429 in {stranger.post("/sign-in", address=f"{n}@example.org").status for n in range(60)}


def test_forged_requests_change_nothing(ana, visitor, listen):
    pause = {"key": visitor.key, "act": "pause"}
    other_key = Visitor(listen).sign_in(link_for(ana)).key
    for fields, headers in [
        ({"act": "pause"}, {}),
        (pause | {"key": other_key}, {}),
        (pause | {"key": "é"}, {}),
        (pause, {"Origin": "https://elsewhere.example"}),
        (pause, {"Origin": "null"}),
        (pause, {"Origin": "http://127.0.0.1:1"}),
        (pause, {"Sec_Fetch_Site": "same-site"}),
        (pause, {"Host": "rebound.example"}),
        (pause | {"padding": "x" * 70_000}, {}),
    ]:
        assert visitor.ask("POST", "/do", fields, **headers).status in (400, 403, 413)
    assert visitor.get(f"/do?act=pause&key={visitor.key}").status == 405
    assert "Confirm" in visitor.get("/act?do=pause").text
    assert not ana.preferences.paused
    assert visitor.get("/", Host="rebound.example").status == 400

    answer = visitor.ask("POST", "/do", pause, Origin=f"http://{listen}")
    assert ana.preferences.paused
    assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]
    assert answer.headers["Cache-Control"] == "no-store"


def test_a_button_opens_the_profile_or_the_folder_that_it_names(ana, visitor):
    screen = visitor.get("/act?do=profile+rules").headers["Location"]
    assert "terms?kind=rules" in visitor.get(screen).html
    assert "sorted nothing into Travel" in visitor.get("/act?do=recent+Travel").text


def test_no_id_reaches_another_users_mail(ana, home, visitor):
    bob = home.box(mail.BOB)
    for number in range(8):
        bob.put(f"Lawyer{number}", mail.written("Custody papers", "The hearing", to=mail.BOB))
    private = bob.put("INBOX", mail.written("Custody hearing", "The hearing", to=mail.BOB))
    bob.learn()
    identity, his = wire.identity(private), folder_id(bob, "Lawyer7")
    code = bob.tell("discard Lawyer7").rpartition("confirm ")[2].split()[0]
    answers = [
        visitor.get(f"/message/{identity}"),
        visitor.get(f"/folders/{his}"),
        visitor.get("/moved?q=hearing"),
        visitor.get(f"/act?do=confirm+{code}"),
        visitor.post("/do", act="belongs", message=identity, folder=2, seen_in=1),
        visitor.post("/do", act="confirm", code=code),
        visitor.post("/preview", act="add", folder=his, keyword="hearing"),
    ]
    assert [one.status for one in answers] == [404, 404, 200, 404, 422, 422, 422]
    assert not any("Custody" in one.html or "Lawyer" in one.html for one in answers)
    assert (bob.where(private), bob.preferences.actions) == (["INBOX"], ())

    token, hint = visitor.cookies["mailsort"], link_for(bob).rpartition("/")[2][:8]
    visitor.cookies["mailsort"] = hint + token[8:]
    assert not visitor.is_signed_in


def test_a_forward_or_discard_waits_for_its_confirmation(ana, visitor):
    travel = folder_id(ana, "Travel")
    for asked in (
        {"act": "forward", "folder": travel, "address": "me@elsewhere.example"},
        {"act": "discard", "folder": travel},
        {"act": "line", "line": "discard Travel"},
    ):
        held = visitor.post("/do", **asked)
        assert not ana.preferences.action(travel)
    visitor.post("/do", act="confirm", code=held.values("code")[0])
    assert ana.preferences.action(travel).kind == "discard"


def test_bad_forms_get_a_reason_and_no_fault(ana, visitor, daemon):
    odd = ["", "-1", "9" * 30, "²", "\0", "<b>", "x" * 3000, "from:", '"', "\ud7ff"]
    acts = ["belongs", "add", "never", "forward", "undo", "confirm", "tidy", "line", "make folders"]
    names = ["message", "keyword", "address", "steps", "code", "value", "line", "ticked", "mark"]
    for value in odd:
        for act in acts:
            for path in ("/preview", "/do"):
                fields = {"folder": 2} | dict.fromkeys(names, value)
                assert visitor.post(path, act=act, **fields).status in (200, 422), (act, value)
        assert visitor.post("/do", act="pause", folder=value or "x").status == 422
    for path in ("/message/x", "/folders/99999999999999999999", "/nowhere", "/static/../app.py"):
        assert visitor.get(path).status == 404
    for path in ("/?from=999999999", "/moved?q=%25%00'&from=-1", "/profile/terms?kind=x"):
        assert visitor.get(path).status == 200
    assert "Traceback" not in daemon.log


def test_behind_a_proxy_it_keeps_to_its_url(ana, daemon):
    visitor = Visitor(page.start(daemon, url="https://mail.example.org/sort/"))
    link = link_for(ana)
    assert link.startswith("https://mail.example.org/sort/sign-in/")
    answer = visitor.ask("POST", link, {}, Origin="https://mail.example.org")
    assert answer.headers["Location"] == "/sort/"
    cookie = answer.headers["Set-Cookie"].lower()
    assert all(part in cookie for part in ("secure", "httponly", "path=/sort", "samesite=lax"))
    assert 'href="/sort/moved"' in visitor.get("/sort/", Host="mail.example.org").html
    assert visitor.get("/sort/static/page.css").status == 200


@pytest.mark.parametrize(
    "web",
    [
        'listen = "0.0.0.0:8425"',
        'listen = "0.0.0.0:8425"\nurl = "http://mail.example.org"',
        'listen = "127.0.0.1:8425"\nurl = "http://mail.example.org"',
    ],
)
def test_beyond_loopback_it_needs_https(web):
    with pytest.raises(Problem, match="https://"):
        config.parse(f'state_dir = "/s"\nmaildir = "/m/{{user}}"\n[web]\n{web}', Path("config"))


def test_a_frozen_or_dead_page_delays_no_mail_and_comes_back(ana, home, daemon, visitor):
    [process] = daemon.children(b"mailsort.web")
    os.kill(process, signal.SIGSTOP)
    raw = mail.of_kind("invoice")
    assert (daemon.send(raw), ana.where(raw)) == ([250], ["Invoices"])
    assert "the page does not answer" in home.run("doctor").stdout
    os.kill(process, signal.SIGKILL)
    wait_until(lambda: daemon.log.count("the page is at") == 2)
    assert visitor.is_signed_in
    assert "ok    the page answers" in home.run("doctor").stdout


def test_the_shell_says_why_it_has_no_link(ana, home):
    assert "The page is off" in home.run("page").stderr
    home.configure(web={"listen": "127.0.0.1:8425"})
    home.box(mail.BOB)
    assert "Name one" in home.run("page").stderr
    done = home.run("page", "Ana@example.org")
    assert ("/sign-in/" in done.stdout, "not running" in done.stderr) == (True, True)
