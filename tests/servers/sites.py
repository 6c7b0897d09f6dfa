"""Servers as admins have them. Each site adds its settings, and returns a check of what they do."""

import re

from tests.support import mail, servers
from tests.support.daemon import free_port
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB

SPAM_RULE = """require ["fileinto", "mailbox"];
if header :is "X-Spam-Flag" "YES" { fileinto :create "Junk"; stop; }
"""
NOGROUP = 65534
SIEVE = (
    "protocol lmtp {\n  mail_plugins = $mail_plugins sieve\n}",
    "protocol lmtp {\n  mail_plugins {\n    sieve = yes\n  }\n}",
)


def spam():
    return b"X-Spam-Flag: YES\n" + mail.of_kind("invoice")


def global_script(stack, name, text):
    path = stack.root / "site" / name
    path.parent.mkdir(mode=0o777, exist_ok=True)
    path.parent.chmod(0o777)  # Dovecot compiles it there
    path.write_text(text)
    return path


def spam_goes_to_junk(stack):
    assert stack.delivered(spam()) == ["Junk"]


def sieve_and_quota(stack):
    """doveconf 2.3 prints these lists in quotes."""
    stack.add_to_dovecot(
        "mail_plugins = $mail_plugins quota\n"
        "plugin {\n  quota = maildir\n  quota_rule = *:storage=300K\n  quota_grace = 0\n}",
        "mail_plugins = quota\nquota own {\n  storage_size = 300K\n  storage_grace = 0\n}",
    )
    stack.add_to_dovecot(*SIEVE)
    stack.add_to_dovecot("quota_full_tempfail = no", file="local.conf")
    stack.own_script(ANA, SPAM_RULE)

    def check(stack):
        spam_goes_to_junk(stack)
        assert stack.delivered(mail.of_kind("invoice") + b"filler\n" * 60_000) == []
        assert "Quota exceeded" in stack.logs()

    return check


def quota_for_lmtp_alone(stack):
    stack.add_to_dovecot(
        "protocol lmtp {\n  mail_plugins = $mail_plugins quota\n}\n"
        "plugin {\n  quota = maildir\n  quota_rule = *:storage=300K\n  quota_grace = 0\n}",
        "protocol lmtp {\n  mail_plugins = quota\n}\n"
        "quota own {\n  storage_size = 300K\n  storage_grace = 0\n}",
    )
    stack.add_to_dovecot("quota_full_tempfail = no", file="local.conf")

    def check(stack):
        assert stack.delivered(mail.of_kind("invoice") + b"filler\n" * 60_000) == []

    return check


def spam_rule_in_local_conf(stack):
    path = global_script(stack, "spam #1.sieve", SPAM_RULE)
    stack.add_to_dovecot(*SIEVE, file="local.conf")
    stack.add_to_dovecot(
        f'plugin {{\n  sieve_after = "{path}"\n  sieve_plugins = sieve_imapsieve\n'
        "  sieve_global_extensions = +vnd.dovecot.debug\n}",
        f'sieve_script spam {{\n  type = after\n  path = "{path}"\n}}\n'
        "sieve_plugins = sieve_imapsieve\nsieve_global_extensions = vnd.dovecot.debug",
        file="local.conf",
    )
    return spam_goes_to_junk


def lmtps_own_settings_in_local_conf(stack):
    """They would replace mailsort's, if they were read after it."""
    stack.add_to_dovecot(*SIEVE)
    stack.add_to_dovecot(
        "protocol lmtp {\n  plugin {\n    sieve_plugins = sieve_imapsieve\n  }\n}",
        "protocol lmtp {\n  sieve_plugins = sieve_imapsieve\n}",
        file="local.conf",
    )
    stack.own_script(ANA, SPAM_RULE)
    return spam_goes_to_junk


def scripts_before_and_after(stack):
    """For LMTP alone. The first marks, and the second files what is marked."""
    mark = 'require "editheader"; if exists "X-Odd" { addheader "X-Spam-Flag" "YES"; }'
    first, second = (
        global_script(stack, "a.sieve", mark),
        global_script(stack, "b.sieve", SPAM_RULE),
    )
    stack.add_to_dovecot(*SIEVE)
    stack.add_to_dovecot(
        f"protocol lmtp {{\n  plugin {{\n    sieve_before = {first}\n    sieve_after = {second}\n"
        "    sieve_global_extensions = +editheader\n  }\n}",
        f"protocol lmtp {{\n  sieve_script z {{\n    type = after\n    path = {second}\n  }}\n"
        f"  sieve_script y {{\n    type = before\n    precedence = 5\n    path = {first}\n  }}\n"
        "  sieve_global_extensions {\n    editheader = yes\n  }\n}",
    )

    def check(stack):
        assert stack.delivered(b"X-Odd: 1\n" + mail.of_kind("invoice")) == ["Junk"]

    return check


def users_edit_headers(stack):
    stack.add_to_dovecot(*SIEVE)
    stack.add_to_dovecot(
        "plugin {\n  sieve_extensions = fileinto mailbox editheader\n}",
        "sieve_extensions = fileinto mailbox editheader",
    )
    script = SPAM_RULE.replace('"mailbox"]', '"mailbox", "editheader"]')
    stack.own_script(ANA, script + 'addheader "X-Mine" "yes";')
    return spam_goes_to_junk


def programs_of_its_own(stack):
    program = global_script(stack, "is-spam", "#!/bin/sh\ngrep -q '^X-Odd:'\n")
    program.chmod(0o755)
    rule = 'require ["fileinto", "mailbox", "vnd.dovecot.execute"];\n'
    rule += 'if execute :pipe "is-spam" { fileinto :create "Junk"; }'
    path = global_script(stack, "run.sieve", rule)
    stack.add_to_dovecot(*SIEVE)
    stack.add_to_dovecot(
        f"plugin {{\n  sieve_before = {path}\n  sieve_plugins = sieve_extprograms\n"
        "  sieve_global_extensions = +vnd.dovecot.execute\n  sieve_execute_bin_dir = ROOT/site\n}",
        f"sieve_script run {{\n  type = before\n  path = {path}\n}}\n"
        "sieve_plugins = sieve_extprograms\nsieve_execute_bin_dir = ROOT/site\n"
        "sieve_global_extensions {\n  vnd.dovecot.execute = yes\n}",
    )

    def check(stack):
        assert stack.delivered(b"X-Odd: 1\n" + mail.of_kind("invoice")) == ["Junk"]

    return check


def public_and_shared_namespaces(stack):
    (stack.root / "public").mkdir()
    (stack.root / "public").chmod(0o777)
    stack.add_to_dovecot(
        "namespace public {\n  type = public\n  prefix = Public.\n  separator = .\n"
        "  location = maildir:ROOT/public\n"
        "  mailbox Invoices {\n    special_use = \\Trash\n  }\n}\n"
        "namespace shared {\n  type = shared\n  prefix = Shared.%%n.\n  separator = .\n"
        "  list = no\n  location = maildir:%%h/Maildir:INDEX=~/shared/%%u\n}",
        "namespace public {\n  type = public\n  prefix = Public.\n  separator = .\n"
        "  mail_path = ROOT/public\n  mailbox Invoices {\n    special_use = \\Trash\n  }\n}\n"
        "namespace shared {\n  type = shared\n  prefix = Shared.$username.\n  separator = .\n"
        "  list = no\n  mail_path = %{owner_home}/Maildir\n}",
    )
    stack.add_to_dovecot(*SIEVE)
    stack.own_script(ANA, SPAM_RULE.replace('"Junk"', '"Public.Spam"'))

    def check(stack):
        assert stack.delivered(spam()) == ["Public.Spam"]

    return check


def submission_services(stack):
    """Each way of switching milters off, with a milter that refuses all mail while it is down."""
    stack.submission_ports = []
    absent = f"inet:127.0.0.1:{free_port()}"
    stack.postconf("-e", f"smtpd_milters = {absent}", f"mua_milters = {absent}")
    stack.postconf("-e", "milter_default_action = accept", "non_smtpd_milters = $smtpd_milters")
    for options in (
        "-o smtpd_milters= -o milter_default_action=tempfail",
        "-o receive_override_options=no_milters,no_address_mappings"
        " -o milter_default_action=tempfail",
        "-o smtpd_milters=$mua_milters",
    ):
        stack.submission_ports.append(port := free_port())
        name = f"127.0.0.1:{port}"
        stack.postconf("-M", f"{name}/inet={name} inet n - y - - smtpd {options}")

    def check(stack):
        for port in stack.submission_ports:
            assert len(stack.delivered(mail.of_kind("personal"), port=port, login=BOB)) == 1

    return check


def filter_that_reinjects(stack):
    """As amavis is wired, but Postfix itself stands in for it, and marks spam."""
    through, back = free_port(), free_port()
    marks = stack.root / "postfix/marks"
    marks.write_text("/^X-Odd:/ PREPEND X-Spam-Flag: YES\n")
    stack.postconf("-e", f"content_filter = smtp:[127.0.0.1]:{through}")
    stack.postconf(
        "-M", f"marking/unix=marking unix n - y - 0 cleanup -o header_checks=regexp:{marks}"
    )
    for port, options in (
        (
            through,
            f"-o content_filter=smtp:[127.0.0.1]:{back} -o cleanup_service_name=marking"
            " -o smtpd_milters= -o smtpd_sasl_auth_enable=no",
        ),
        (back, "-o content_filter= -o smtpd_sasl_auth_enable=no"),
    ):
        name = f"127.0.0.1:{port}"
        options += f" -o myhostname=filter{port}.example"
        stack.postconf("-M", f"{name}/inet={name} inet n - y - - smtpd {options}")
    stack.add_to_dovecot(*SIEVE)
    stack.own_script(ANA, SPAM_RULE)

    def check(stack):
        assert stack.delivered(b"X-Odd: 1\n" + mail.of_kind("invoice")) == ["Junk"]

    return check


def no_uid_in_the_userdb(stack):
    settings = stack.dovecot.read_text()
    ids = rf"uid={servers.MAIL_UID} gid={servers.MAIL_UID} |  fields \{{[^}}]*\}}\n"
    stack.dovecot.write_text(re.sub(ids, "", settings))
    stack.add_to_dovecot(f"mail_uid = {servers.MAIL_UID}\nmail_gid = {NOGROUP}")
    stack.add_to_dovecot(*SIEVE)
    stack.own_script(ANA, SPAM_RULE)
    return spam_goes_to_junk


def scripts_in_a_folder_of_their_own(stack):
    folder = stack.root / "scripts"
    folder.mkdir()
    folder.chmod(0o777)
    stack.add_to_dovecot(*SIEVE)
    stack.add_to_dovecot(
        "plugin {\n  sieve = file:ROOT/scripts/%n;active=ROOT/scripts/%n.sieve\n}",
        "sieve_script personal {\n  path = ROOT/scripts/%{user | username}\n"
        "  active_path = ROOT/scripts/%{user | username}.sieve\n}",
    )
    (folder / "ana.sieve").write_text(SPAM_RULE + 'if exists "X-Odd" { keep; }')

    def check(stack):
        spam_goes_to_junk(stack)
        assert stack.delivered(b"X-Odd: 1\n" + mail.of_kind("invoice")) == ["INBOX"]

    return check


def command_is_answered(stack, ana, port=None):
    before = set(ana.replies())
    request = mail.written("help", sender=ANA)
    stack.send(request, "sort@example.org", sender=ANA, login=ANA, port=port)
    wait_until(lambda: set(ana.replies()) - before, 30)


SITES = (
    sieve_and_quota,
    quota_for_lmtp_alone,
    spam_rule_in_local_conf,
    lmtps_own_settings_in_local_conf,
    scripts_before_and_after,
    users_edit_headers,
    programs_of_its_own,
    public_and_shared_namespaces,
    submission_services,
    filter_that_reinjects,
    no_uid_in_the_userdb,
    scripts_in_a_folder_of_their_own,
)
