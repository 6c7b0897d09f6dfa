"""What `setup` makes of answers, how it changes a config, and which config a command finds."""

import io
import os
import shutil
import subprocess

import pytest

from mailsort import config, locations
from mailsort.admin.setup import service, signing_in, typed
from mailsort.admin.setup.config_file import ConfigFile
from mailsort.admin.setup.providers import Server
from mailsort.admin.setup.signing_in import Login, Secret
from mailsort.cli.parser import parse
from mailsort.errors import Problem
from mailsort.state import accounts, enrolment

ANA, BOB = "ana@example.org", "bob@example.org"
LOGIN = Login(Server("imaps://imap.example.org", login='DOM\\"ana"'), Secret(" pä ss "), "")


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("MAILSORT_CONFIG", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(locations, "SYSTEM_CONFIG", tmp_path / "system.toml")


@pytest.mark.parametrize(
    "answer",
    [" Ana@Example.ORG\r", f'"{ANA}"', f"“{ANA}”", f"Lima, Ana <{ANA}>,", f"mailto:{ANA}."],
)
def test_an_address_is_read_as_people_type_it(answer):
    assert typed.address(answer) == ANA


@pytest.mark.parametrize("answer", ["", "ana", "a@b@c", f"{ANA} {BOB}", "../a@b.c", "a@b.c\udcff"])
def test_what_is_no_address_is_refused(answer):
    with pytest.raises(Problem, match="Write it like"):
        typed.address(answer)


@pytest.mark.parametrize(
    ("answer", "url", "login"),
    [
        (" 'IMAP.Example.org.' ", "imaps://imap.example.org", ""),
        ("imap.example.org:993", "imaps://imap.example.org", ""),
        ("imap.example.org:143", "imap://imap.example.org", ""),
        ("IMAPS://Ana@x.org@bücher.example:10/", "imaps://xn--bcher-kva.example:10", "Ana@x.org"),
        ("imap://[::1]:1143", "imap://[::1]:1143", ""),
    ],
)
def test_a_server_is_read_as_people_type_it(answer, url, login):
    assert typed.server(answer) == (url, login)


@pytest.mark.parametrize("answer", ["", "yes", "https://a.org", "a.org:99999", "a:hunter2@a.org"])
def test_what_is_no_server_is_refused_and_not_repeated(answer):
    with pytest.raises(Problem) as refusal:
        typed.server(answer)
    assert "hunter2" not in str(refusal.value)


def found(*arguments):
    return parse(list(arguments)).config


def test_commands_find_the_own_config_but_a_servers_init_and_deliver_do_not(monkeypatch):
    own, system = locations.own_config(), locations.SYSTEM_CONFIG
    assert (found("serve"), found("setup")) == (system, own)
    ConfigFile(own).put(ANA, LOGIN)
    assert (found("serve"), found("deliver", ANA), found("init")) == (own, own, system)
    system.touch()
    assert (found("serve"), found("deliver", ANA)) == (own, system)
    monkeypatch.setenv("MAILSORT_CONFIG", "/named")
    assert {str(found(command)) for command in ("serve", "setup", "init")} == {"/named"}
    assert str(found("--config", "/a", "serve")) == str(found("serve", "--config", "/a")) == "/a"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_root_does_not_take_the_config_of_whoever_ran_sudo():
    ConfigFile(locations.own_config()).put(ANA, LOGIN)
    os.chown(locations.own_config(), 5001, 5001)
    assert found("doctor") == locations.SYSTEM_CONFIG


def modes(path):
    settings = config.load(path)
    return [enrolment.by_config(settings, accounts.named(settings, one)) for one in (ANA, BOB)]


@pytest.mark.parametrize(
    "account",
    [
        'account = [{ address = "Ana@example.org", server = "imap://a.b", password_file = "/p" }]',
        '[[account]]\naddress = "ana@example.org"\nserver = "imap://a.b"\npassword_file = "/p"',
    ],
)
@pytest.mark.parametrize("ana", ["on", "trial"])
def test_a_second_account_changes_nothing_for_the_first(tmp_path, account, ana):
    path, trial = tmp_path / "my.toml", str(ana == "trial").lower()
    path.write_text(f'state_dir = "/s"  # mine\nsorting.trial = {trial}\n{account}\n')
    first, file = config.load(path).account[0], ConfigFile(path)
    file.drop_plus_addresses()
    file.put(BOB, LOGIN)
    assert modes(path) == [ana, "trial"]
    file.switch_on(BOB)
    assert modes(path) == [ana, "on"] and "# mine" in path.read_text()
    kept, added = config.load(path).account
    assert kept == first and added.login == LOGIN.server.login
    assert file.password_path(BOB).read_text() == " pä ss \n"


def test_microsoft_gets_a_token_command_and_no_password_file(monkeypatch, capsys):
    tried, address = [], "ana@outlook.com"
    monkeypatch.setattr(signing_in.mailbox, "try_login", lambda *login: tried.append(login[:3]))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\nexit 1\necho token\n")))
    (file := ConfigFile(locations.own_config())).put(
        address, signing_in.sign_in(address, None, None, None)
    )
    assert tried == [("imaps://outlook.office365.com", address, "token")]
    assert "ended with status 1" in capsys.readouterr().out
    account = file.account(address)
    assert (account.token_command, account.relay) == ("echo token", "smtp://smtp-mail.outlook.com")
    assert not file.password_path(address).exists()


def test_a_servers_config_is_left_alone(home):
    with pytest.raises(Problem, match="a mail server's config"):
        ConfigFile(home.path)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_reads_the_unit_whatever_the_configs_path(tmp_path, monkeypatch):
    monkeypatch.setattr(service.tools, "run", lambda *_: subprocess.CompletedProcess([], 0))
    (systemd := service.Systemd()).start(tmp_path / '100%z "my" \\q.toml')
    done = subprocess.run(["systemd-analyze", "verify", systemd.file], capture_output=True)
    assert done.returncode == 0 and b"mailsort.service" not in done.stderr
