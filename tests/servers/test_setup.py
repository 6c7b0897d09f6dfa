"""`mailsort setup` as an unprivileged user, in a terminal and through a pipe, against Dovecot."""

import plistlib
import shlex
import stat
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import imap_servers, mail, page
from tests.support.home import wait_until
from tests.support.imap_servers import PASSWORD
from tests.support.name_server import name_server
from tests.support.personal_computer import Computer
from tests.support.piles import FOLDERS, Pile
from tests.support.proxy import Proxy

pytestmark = pytest.mark.back_ends("dovecot")


@pytest.fixture
def names():
    with name_server() as server:
        yield server


@pytest.fixture
def computer(names):
    with (
        tempfile.TemporaryDirectory(prefix="ms ", dir="/tmp") as folder,
        closing(Computer(Path(folder), names.port)) as computer,
    ):
        yield computer


@pytest.fixture
def box(home):
    """An empty mailbox whose login is its address."""
    box = home.box()
    box.imap.logout()
    box.reconnect(f"{box.login}@example.org")
    return box


def set_up(computer, box, *options, input=f"{PASSWORD}\n"):
    return computer.run("setup", box.login, "--server", box.home.server.url, *options, input=input)


def sorts_new_mail(computer, command, box):
    log = computer.home / "daemon.log"
    with log.open("wb") as file:
        computer.start(command, stderr=file)
    wait_until(lambda: "INFO ready" in log.read_text() or "Traceback" in log.read_text())
    raw = box.arrive(mail.of_kind("invoice"))
    wait_until(lambda: box.where(raw) == ["Invoices"] or "Traceback" in log.read_text())
    assert "Traceback" not in log.read_text()


def test_a_model_that_was_named_for_setup_is_found_in_any_shell(computer, box):
    assert set_up(computer, box, "--no-service")[0] == 0
    del computer.environment["MAILSORT_MODEL"]
    status, said = computer.run("tell", box.login, "status")
    assert status == 0 and "language model" not in said


def test_from_an_unknown_domain_and_a_wrong_password_to_sorted_mail(computer, box):
    box.fill()
    terminal = computer.terminal("setup")
    terminal.answer("Your mail address:", "ana")
    terminal.answer("Your mail address:", f" Ana <{box.login.upper()}> ")
    terminal.wait_for("None was found")
    terminal.answer("IMAP server:", "imap.exmaple.org")
    terminal.answer("Password at imap.exmaple.org:", "not-the-one")
    terminal.answer("IMAP server [imaps://imap.exmaple.org]:", box.home.server.url)
    terminal.wait_for("was refused")
    assert not computer.config_path.parent.exists()
    terminal.answer("Password at 127.0.0.1:", PASSWORD)
    terminal.wait_for("filed 36 where you did")
    terminal.answer("[try]:", "On")
    assert terminal.end() == 0
    assert PASSWORD not in terminal.screen and "not-the-one" not in terminal.screen
    assert "loginctl enable-linger" in terminal.screen and "disable --now" in terminal.screen

    folder, [account] = computer.config_path.parent, computer.settings["account"]
    paths = folder, computer.config_path, Path(account["password_file"])
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600, 0o600]
    assert PASSWORD not in computer.config_path.read_text()
    assert computer.settings["recipient_delimiter"] == ""
    steps = ("daemon-reload", "enable mailsort", "restart mailsort")
    assert computer.calls[1:] == [f"systemctl --user {step}" for step in steps]
    status, said = computer.run("doctor")
    assert status == 0 and "systemctl --user restart mailsort" in said
    unit = (computer.home / ".config/systemd/user/mailsort.service").read_text()
    sorts_new_mail(computer, shlex.split(unit.partition("ExecStart=")[2].splitlines()[0]), box)
    wait_until(lambda: "the page is at" in (computer.home / "daemon.log").read_text())
    visitor = page.Visitor(computer.settings["web"]["listen"])
    assert "Invoices" in visitor.sign_in(page.link_in(computer.run("page")[1])).get("/moved").text


def test_no_password_goes_to_a_found_server_before_a_yes(computer, box, names):
    with Proxy(box.home.server.port) as proxy:
        port = proxy.url.rpartition(":")[2]
        names.records["SRV _imap._tcp.example.org"] = [f"0 1 {port} localhost."]
        terminal = computer.terminal("setup", box.login)
        terminal.wait_for(f"imap://localhost:{port}")
        terminal.answer("[no]:", "")
        terminal.answer("IMAP server:", "\x04", end="")
        assert terminal.end() == 1 and "Stopped" in terminal.screen
        assert not proxy.received and not computer.config_path.exists()

        answers = f"{box.login}\r\nYes\r\nwrong\r\n{PASSWORD}\r\n"
        status, said = computer.run("setup", "--no-service", input=answers)
    assert status == 0 and "was refused" in said and "mailsort serve" in said
    assert f"tell {box.login} start" in said and computer.settings["sorting"]["trial"]
    assert not computer.calls


def test_no_password_goes_to_a_server_that_lacks_the_tls_that_it_needs(computer, box):
    with Proxy(box.home.server.port) as proxy:
        url = proxy.url.replace("imap:", "imaps:")
        status, said = computer.run("setup", box.login, "--server", url, input=f"{PASSWORD}\n")
        assert status == 1 and "pass --server" in said and not proxy.sent("AUTHENTICATE|LOGIN")


def test_a_private_certificate_is_remembered(computer):
    cert, key = imap_servers.certificate(computer.home)
    settings = imap_servers.by_version(
        f"ssl = yes\nssl_cert = <{cert}\nssl_key = <{key}\n",
        f"ssl = yes\nssl_server_cert_file = {cert}\nssl_server_key_file = {key}\n",
    )
    port = imap_servers.free_port()
    settings += f"service imap-login {{\n  inet_listener imaps {{\n    port = {port}\n  }}\n}}\n"
    with tempfile.TemporaryDirectory(dir="/tmp") as plain:  # Dovecot takes no space in a path
        settings = settings.replace(str(computer.home), plain)
        for file in (cert, key):
            Path(plain, file.name).write_bytes(file.read_bytes())
        with imap_servers.dovecot(settings):
            arguments = ("setup", mail.ANA, "--server", f"127.0.0.1:{port}", "--no-service")
            status, said = computer.run(*arguments, input=PASSWORD)
            assert status == 1 and "is not trusted" in said
            computer.environment["SSL_CERT_FILE"] = str(cert)
            assert computer.run(*arguments, input=PASSWORD)[0] == 0
    assert computer.settings["account"][0]["ca_file"] == str(cert)


def test_three_wrong_passwords_end_it_and_so_does_one_from_a_file(computer, box):
    status, said = set_up(computer, box, input=f"a\nb\nc\n{PASSWORD}\n")
    assert status == 1 and said.count("was refused") == 3
    (computer.home / "secret").write_text("wrong\n")
    status, said = set_up(computer, box, "--password-file", "secret")
    assert status == 1 and said.count("was refused") == 1 and not computer.config_path.exists()


def test_ctrl_c_leaves_a_trial_and_no_service(computer, box):
    (computer.home / "secret").write_text(f"{PASSWORD}\r\n")
    options = ("--server", box.home.server.url, "--password-file", "secret")
    terminal = computer.terminal("setup", box.login, *options)
    terminal.answer("[try]:", "\x03", end="")
    assert terminal.end() == 130 and "Stopped" in terminal.screen
    assert computer.settings["sorting"]["trial"] and not computer.calls


def test_a_second_run_mends_the_login_and_keeps_edits_and_rules(computer, box):
    box.fill()
    assert set_up(computer, box, input=f"{PASSWORD}\non\n")[0] == 0
    assert computer.run("tell", box.login, "always Travel: zeppelin")[0] == 0
    edited = computer.config_path.read_text().replace("[sorting]", "[sorting]\nthreshold = 0.9 # !")
    computer.config_path.write_text(edited)
    Path(computer.settings["account"][0]["password_file"]).write_text("expired\n")
    assert "mailsort waits" in computer.run("learn", box.login)[1]

    terminal = computer.terminal("setup")
    terminal.answer(f"[{box.login}]:", "")
    terminal.answer("Password at 127.0.0.1:", PASSWORD)
    assert terminal.end() == 0 and "Sorting is on" in terminal.screen
    assert computer.config_path.read_text() == edited
    assert computer.calls.count("systemctl --user restart mailsort") == 2

    moved = box.home.server.url.replace("127.0.0.1", "localhost")
    assert computer.run("setup", box.login, "--server", moved)[0] == 0
    assert computer.config_path.read_text() == edited.replace("//127.0.0.1", "//localhost")
    assert "zeppelin" in computer.run("tell", box.login, "status\nhistory")[1]


def test_without_folders_it_makes_the_suggested_ones_only_on_a_yes(computer, box):
    pile = Pile(box)
    computer.environment["FAILING"] = "show-environment"  # no manager runs for this user
    status, said = set_up(computer, box)
    assert status == 0 and "Promotions" in said and box.names() == ["INBOX"]
    assert "mailsort serve" in said and len(computer.calls) == 1
    assert set_up(computer, box, input="yes\non\n")[0] == 0
    assert set(box.names()) == {"INBOX", *FOLDERS}
    assert box.where(pile.mail["Bank"][0]) == ["Bank"]


def test_start_ends_the_trial_and_a_second_run_leaves_it_ended(computer, box):
    assert "on trial" in set_up(computer, box)[1]
    assert computer.run("tell", box.login, "start")[0] == 0
    status, said = set_up(computer, box, input="")
    assert status == 0 and "Sorting is on" in said and "trial" not in said


def test_a_service_that_does_not_start_is_an_error(computer, box):
    computer.environment["FAILING"] = "restart"
    status, said = set_up(computer, box)
    assert status == 1 and "did not start: It failed" in said and "journalctl --user" in said


def test_nothing_needs_linux(computer, box):
    computer.be_a_mac()
    assert set_up(computer, box.fill(), input=f"{PASSWORD}\non\n")[0] == 0
    agent = computer.home / "Library/LaunchAgents/mailsort.plist"
    assert computer.calls[-1] == f"launchctl bootstrap gui/5001 {agent}"
    assert "Application Support" in computer.settings["state_dir"]
    status, said = computer.run("doctor")
    assert status == 0 and "launchctl kickstart" in said
    sorts_new_mail(computer, plistlib.loads(agent.read_bytes())["ProgramArguments"], box)
    assert "Invoices" in computer.run("tell", box.login, "recent")[1]
