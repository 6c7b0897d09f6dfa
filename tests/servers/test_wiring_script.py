"""The script that `init` prints is all or nothing, and `init` refuses what it cannot support."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.servers import sites
from tests.support import servers


@pytest.fixture
def unwired():
    """Servers that are set up, and not started."""
    with tempfile.TemporaryDirectory(prefix="ms-", dir="/tmp") as root:
        os.chmod(root, 0o755)
        yield servers.Stack(Path(root), ".")


def run_with_broken(program, script, stack):
    (stack.root / "bin").mkdir(exist_ok=True)
    broken = stack.root / "bin" / program
    broken.write_text("#!/bin/sh\nexit 1\n")
    broken.chmod(0o755)
    path = f"{broken.parent}:{os.environ['PATH']}"
    done = subprocess.run(["sh"], input=script.encode(), env={"PATH": path}, capture_output=True)
    broken.unlink()
    return done


def files_of(stack):
    folders = (stack.postfix, stack.dovecot.parent, stack.root / "site")
    found = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in found}


@pytest.mark.parametrize("program", ["sievec", "doveconf", "postfix", "ln"])
def test_a_failure_at_any_step_puts_every_file_back(unwired, program):
    sites.programs_of_its_own(unwired)
    sites.submission_services(unwired)
    before, script = files_of(unwired), unwired.init().stdout
    done = run_with_broken(program, script, unwired)
    assert done.returncode == 1 and b"old settings are back" in done.stderr
    assert files_of(unwired) == before


def test_a_reload_that_fails_puts_back_the_settings_and_the_unit(unwired):
    script = unwired.home.run("init", "--state-dir", unwired.root / "s", *unwired.options).stdout
    assert "systemctl" in script and "systemctl" not in unwired.init().stdout
    unit = unwired.root / "site" / "unit"
    unit.parent.mkdir()
    script = script.replace("/etc/systemd/system/mailsort.service", str(unit))
    before = files_of(unwired)
    done = run_with_broken("doveadm", script.replace("systemctl", "echo systemctl"), unwired)
    assert done.returncode == 1 and files_of(unwired) == before
    assert done.stdout.index(b"restart mailsort") < done.stdout.index(b"disable --now mailsort")


def test_what_an_admin_changes_after_wiring_survives_the_way_back(unwired):
    unwired.wire("milter")
    milters = unwired.postconf("-h", "smtpd_milters").strip()
    unwired.postconf("-e", f"smtpd_milters = inet:localhost:8891, {milters}")
    reverse = unwired.home.root / "unwire.sh"
    stale = subprocess.run(["sh", reverse], capture_output=True, text=True)
    assert stale.returncode == 1 and "smtpd_milters has changed" in stale.stderr
    unwired.init()
    servers.shell("sh", reverse)
    assert unwired.postconf("-h", "smtpd_milters") == "inet:localhost:8891\n"
    assert not re.search(r"mailsort|sort@", "".join(unwired.settings()))


def test_the_lmtp_hook_gives_the_old_transport_back(unwired):
    before = unwired.settings()
    unwired.wire("lmtp")
    assert "mailsort" in unwired.postconf("virtual_transport")
    unwired.init()
    servers.shell("sh", unwired.home.root / "unwire.sh")
    assert unwired.settings() == before


def test_an_address_that_someone_has_is_not_taken_for_commands(unwired):
    with (unwired.postfix / "aliases").open("a") as aliases:
        aliases.write("sort@example.org ana@example.org\n")
    unwired.wire("milter")
    assert unwired.home.config.feedback_address == "mailsort@example.org"


UNSUPPORTED = {
    "no IMAP port on loopback": lambda stack: stack.add_to_dovecot(
        "mail_plugins = mail_crypt\nservice imap-login {\ninet_listener imap {\nport = 0\n}\n}"
    ),
    "through Dovecot": lambda stack: stack.postconf("-e", "virtual_transport = virtual"),
}
if servers.DOVECOT_VERSION == "2.3":
    UNSUPPORTED["overrides them"] = lambda stack: stack.add_to_dovecot(
        "protocol !imap {\n  mail_plugins = quota\n}"
    )


@pytest.mark.parametrize("cause", UNSUPPORTED)
def test_a_site_that_cannot_be_supported_is_told_so_and_nothing_is_written(unwired, cause):
    UNSUPPORTED[cause](unwired)
    done = unwired.init()
    assert (done.returncode, done.stdout) == (1, "") and cause in done.stderr
    assert not list(unwired.home.root.iterdir())
