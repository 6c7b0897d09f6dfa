"""`doctor` sends real mail, fails where that does not work, and leaves none behind."""

import re
import shutil

import pytest

from tests.servers import sites
from tests.support.mail import ANA, BOB
from tests.support.servers import shell


def failures(stack):
    stored = [len(box.files()) for box in (stack.ana, stack.bob)]
    done = stack.doctor()
    assert [len(box.files()) for box in (stack.ana, stack.bob)] == stored and not stack.sink.mail
    found = "\n".join(re.findall(r"FAIL .*", done.stdout))
    assert done.returncode == bool(found), done.stdout + done.stderr
    return found


@pytest.mark.parametrize("hook", ["milter", "milter-socket", "milter-header-only"])
def test_a_sound_server_passes_and_no_user_notices(stack):
    stack.own_script(ANA, 'redirect "me@remote.example";')
    assert failures(stack) == ""
    assert " action=" not in stack.daemon.log and "saw 0 messages" in stack.bob.tell("status")


def test_the_places_that_init_was_given_are_remembered_and_an_option_wins(stack, tmp_path):
    again = stack.home.run("init", "--no-service").stdout
    assert str(stack.postfix) in again and str(stack.dovecot) in again

    unwired = shutil.copytree(stack.postfix, tmp_path / "postfix")
    shell("postconf", "-c", unwired, "smtpd_milters=")
    assert "FAIL" in stack.home.run("doctor", "--postfix", unwired).stdout
    done = stack.home.run("doctor")
    assert done.returncode == 0 and "not checked" not in done.stdout


def test_a_plugin_that_kills_lmtp_is_found(stack):
    stack.add_to_dovecot(
        "protocol lmtp {\n  mail_plugins = sieve nonsense\n}", file="mailsort.conf"
    )
    stack.reload()
    assert "does not get through" in failures(stack)


def test_sound_settings_under_which_sieve_cannot_reach_mailsort_are_found(stack):
    (stack.root / "disk/state/sieve.sock").chmod(0)
    assert "Sieve does not obey mailsort" in failures(stack)


def test_settings_that_mailsorts_file_would_hide_are_found(stack):
    sites.spam_rule_in_local_conf(stack)
    stack.add_to_dovecot("namespace inbox {\n  mailbox Weg {\n    special_use = \\Trash\n  }\n}")
    assert "have changed since" in failures(stack)


def test_a_command_route_that_does_not_work_is_found(stack):
    stack.postconf("-P", f"127.0.0.1:{stack.smtp_port}/inet/receive_override_options=no_milters")
    stack.postconf("-e", "transport_maps =")
    found = failures(stack)
    assert "commands sent there vanish" in found and "transport_maps" in found
    stack.postconf("-e", "non_smtpd_milters =")
    stack.reload()
    (stack.root / "queue/mailsort").chmod(0o700)
    found = failures(stack)
    assert "postfix may not use" in found and "does not reach mailsort" in found


def test_mail_that_cannot_be_read_is_found(stack):
    stack.ana.put("Invoices", b"CRYPTED\x03\x07\x02" + bytes(200))
    stack.bob.file(stack.bob.put("Bills", b"Subject: closed\n\n")).chmod(0)
    found = failures(stack)
    assert f"{ANA}: mail cannot be read" in found and f"{BOB}: mail cannot be read" in found
