"""Private instances of Postfix and Dovecot on loopback, wired by the lines that `init` prints."""

import os
import re
import shutil
import signal
import smtplib
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from imapclient import IMAPClient

from mailsort.state import files
from tests.support import mail
from tests.support.daemon import Daemon, Sink, free_port
from tests.support.home import Home, wait_until

MAIL_UID = 5000
USERS = ("ana", "bob", "cy", "jörg")
PASSWORD = "secret"
os.environ["PATH"] += ":/usr/sbin"


def _dovecot_version():
    """Such as "2.3". Empty where Dovecot is not installed."""
    if not shutil.which("dovecot"):
        return ""
    full = subprocess.check_output(["dovecot", "--version"], text=True)
    return ".".join(full.split(".")[:2])


DOVECOT_VERSION = _dovecot_version()

_MAIN_CF = """\
compatibility_level = 3.6
queue_directory = {root}/queue
data_directory = {root}/data
maillog_file = {root}/postfix.log
maillog_file_prefixes = {root}
myhostname = mx.example.org
mydestination =
alias_maps =
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
default_transport = error:nothing leaves this test
transport_maps = inline:{{ remote.example=smtp:[127.0.0.1]:{sink} }}
recipient_delimiter = +
message_size_limit = 100000000
virtual_mailbox_limit = 0
mailbox_size_limit = 0
in_flow_delay = 0
local_header_rewrite_clients =
message_drop_headers =
lmtp_line_length_limit = 0
virtual_mailbox_domains = example.org
virtual_mailbox_maps = texthash:{root}/postfix/mailboxes
virtual_alias_maps = texthash:{root}/postfix/aliases
virtual_transport = lmtp:unix:private/dovecot-lmtp
header_checks = regexp:{root}/postfix/checks
smtpd_sasl_type = dovecot
smtpd_sasl_path = private/auth
smtpd_sasl_auth_enable = yes
"""
# Chrooted where Debian's is.
_MASTER_CF = """\
127.0.0.1:{smtp} inet n - y - - smtpd
pickup unix n - y 60 1 pickup
cleanup unix n - y - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - y - - trivial-rewrite
bounce unix - - y - 0 bounce
defer unix - - y - 0 bounce
trace unix - - y - 0 bounce
flush unix n - y 1000? 0 flush
proxymap unix - - n - - proxymap
smtp unix - - y - - smtp
lmtp unix - - y - - lmtp
local unix - n n - - local
virtual unix - n n - - virtual
relay unix - - y - - smtp
discard unix - - y - - discard
verify unix - - y - 1 verify
showq unix n - y - - showq
error unix - - y - - error
retry unix - - y - - error
anvil unix - - y - 1 anvil
scache unix - - y - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""
_ALIASES = """\
team@example.org ana@example.org, bob@example.org
sales@example.org ana@example.org
cy@example.org cy@example.org, bob@example.org, friend@remote.example
"""
_DOVECOT_2_3 = """\
disable_plaintext_auth = no
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={uid} home={root}/disk/mail/%d/%n allow_all_users=yes
}}
"""
_DOVECOT_2_4 = """\
dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
auth_allow_cleartext = yes
mail_driver = maildir
mail_home = {root}/disk/mail/%{{user | domain}}/%{{user | username}}
mail_path = ~/Maildir
passdb static {{
  password = {password}
}}
userdb static {{
  allow_all_users = yes
  fields {{
    uid = {uid}
    gid = {uid}
  }}
}}
"""
_DOVECOT_BY_VERSION = {"2.3": _DOVECOT_2_3, "2.4": _DOVECOT_2_4}
_DOVECOT_SHARED = """\
base_dir = {root}/run
state_dir = {root}/dovecot/state
instance_name = {root.name}
log_path = {root}/dovecot.log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
auth_username_chars =
quota_full_tempfail = yes
postmaster_address = postmaster@example.org
submission_host = 127.0.0.1:{smtp}
namespace inbox {{
  inbox = yes
  separator = {separator}
}}
service imap-login {{
  inet_listener imap {{
    port = {imap}
  }}
}}
service lmtp {{
  unix_listener {root}/queue/private/dovecot-lmtp {{
    user = postfix
    mode = 0600
  }}
}}
service auth {{
  unix_listener {root}/queue/private/auth {{
    user = postfix
    mode = 0600
  }}
}}
service stats {{
  unix_listener stats-writer {{
    mode = 0666
  }}
}}
!include_try conf.d/*.conf
!include_try local.conf
"""


def unavailable():
    """Why the servers cannot be started here, if they cannot."""
    if missing := [name for name in ("postfix", "dovecot", "sievec") if not shutil.which(name)]:
        return f"{missing[0]} is not installed"
    if DOVECOT_VERSION not in _DOVECOT_BY_VERSION:
        return "the test servers' settings are for Dovecot 2.3 and 2.4"
    return "Postfix starts only as root" if os.geteuid() else ""


def _is_running(group):
    """On a busy machine, a killed process may keep its sockets and files for a while."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):  # it has ended meanwhile
            state, _, its_group = (
                Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:3]
            )
            if int(its_group) == group and state != "Z":
                return True
    return False


def shell(*command, input=None):
    done = subprocess.run(list(map(str, command)), input=input, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 5) as connection:
        return connection.recv(1)


class Stack:
    def __init__(self, root, separator, site=None):
        """`site` is called with the stack, to add the settings that a server has already."""
        self.root, self.smtp_port, self.imap_port, self.sink = (
            root,
            free_port(),
            free_port(),
            Sink(),
        )
        self.postfix, self.dovecot = root / "postfix", root / "dovecot" / "dovecot.conf"
        values = {
            "root": root,
            "smtp": self.smtp_port,
            "imap": self.imap_port,
            "sink": self.sink.port,
        }
        for folder in ("postfix", "dovecot/conf.d", "queue", "disk/mail", "etc"):
            (root / folder).mkdir(parents=True)
        os.chown(root / "disk/mail", MAIL_UID, MAIL_UID)
        (self.postfix / "main.cf").write_text(_MAIN_CF.format(**values))
        (self.postfix / "master.cf").write_text(_MASTER_CF.format(**values))
        (self.postfix / "aliases").write_text(_ALIASES)
        (self.postfix / "checks").write_text("/^X-Old-Check:/ IGNORE\n")
        (self.postfix / "mailboxes").write_text(
            "".join(f"{name}@example.org x\n" for name in USERS)
        )
        settings = _DOVECOT_BY_VERSION[DOVECOT_VERSION] + _DOVECOT_SHARED
        self.dovecot.write_text(
            settings.format(**values, uid=MAIL_UID, password=PASSWORD, separator=separator)
        )
        self.home = Home(root / "etc")
        self.home.path.unlink()  # `init` writes it
        self.daemon = None
        self._dovecot = None
        if site:
            site(self)

    def wire(self, hook, *options, uid=MAIL_UID):
        """Run what `init --no-service` prints.

        On servers that are running, `reload` and `daemon.start` come next.
        """
        done = self.init("--hook", hook, *options)
        assert done.returncode == 0, done.stderr
        self.printed = done.stdout
        shell("sh", input=done.stdout)
        self.home.configure(
            learning={"welcome": False}, forward={"relay": f"127.0.0.1:{self.smtp_port}"}
        )
        self.daemon = Daemon(self.home, uid)

    def init(self, *options):
        state = self.root / "disk/state"
        return self.home.run("init", "--no-service", "--state-dir", state, *self.options, *options)

    def doctor(self):
        return self.home.run("doctor", *self.options)

    def postconf(self, *arguments):
        return shell("postconf", "-c", self.postfix, *arguments)

    def add_to_dovecot(self, old, new=None, file="conf.d/50-site.conf"):
        """Settings as 2.3 writes them, and as 2.4 does if that differs. ROOT is the stack's."""
        text = old if DOVECOT_VERSION == "2.3" or new is None else new
        with (self.dovecot.parent / file).open("a") as settings:
            settings.write(text.replace("ROOT", str(self.root)) + "\n")

    def settings(self):
        """All that the servers are set to."""
        dovecot = shell("doveconf", "-c", self.dovecot, "-n")
        main = re.sub(r"config_directory = .*\n", "", self.postconf("-n"))  # -c may show in it
        return main, self.postconf("-M"), dovecot

    def own_script(self, address, text):
        local, _, domain = address.partition("@")
        home = self.root / "disk/mail" / domain / local
        files.make_folder(home)
        (home / ".dovecot.svbin").unlink(missing_ok=True)
        (home / ".dovecot.sieve").write_text(text)

    def flags(self, raw, address=mail.ANA):
        """The IMAP flags of each copy of a message, by mailbox."""
        found = {}
        with self.imap(address) as imap:
            for attributes, _, name in imap.list_folders():
                if b"\\Noselect" not in attributes:
                    imap.select_folder(name, readonly=True)
                    uids = imap.search(["HEADER", "Message-ID", mail.parsed(raw)["Message-ID"]])
                    for flags in imap.get_flags(uids).values():
                        found[name] = {flag.decode() for flag in flags} - {"\\Recent"}
        return found

    def delivered(self, raw, *to, **options):
        """The mailboxes in which its first recipient finds a message that is sent."""
        self.send(raw, *to, **options)
        self.settle()
        return list(self.flags(raw, re.sub(r"\+.*@", "@", to[0]) if to else mail.ANA))

    @property
    def options(self):
        return "--postfix", self.postfix, "--dovecot", self.dovecot

    def start(self):
        self._age_settings()
        shell("postfix", "-c", self.postfix, "start")
        self.sink.start()
        self.start_dovecot()
        wait_until(lambda: answers(self.smtp_port))

    def start_dovecot(self):
        self._dovecot = subprocess.Popen(
            ["dovecot", "-F", "-c", self.dovecot], start_new_session=True
        )
        wait_until(lambda: answers(self.imap_port))

    def stop_dovecot(self):
        """With its sessions, which are in the process group that it leads."""
        if self._dovecot:
            self._dovecot.terminate()
            self._dovecot.wait()
            with suppress(ProcessLookupError):
                os.killpg(self._dovecot.pid, signal.SIGKILL)
            wait_until(lambda: not _is_running(self._dovecot.pid))
            self._dovecot = None

    def reload(self):
        """Returns when both servers have read their settings again."""
        marks = {"postfix.log": "reload -- version", "dovecot.log": "SIGHUP received"}

        def reloads(log):
            return (self.root / log).read_text(errors="replace").count(marks[log])

        before = {log: reloads(log) for log in marks}
        self._age_settings()
        shell("postfix", "-c", self.postfix, "reload")
        shell("doveadm", "-c", self.dovecot, "reload")
        wait_until(lambda: all(reloads(log) > before[log] for log in marks))
        wait_until(lambda: answers(self.imap_port) and answers(self.smtp_port))

    def _age_settings(self):
        """Postfix waits for a fresh file to settle."""
        for name in ("main.cf", "master.cf"):
            os.utime(self.postfix / name, (0, 0))

    def stop(self):
        subprocess.run(["postfix", "-c", self.postfix, "abort"], capture_output=True)
        self.stop_dovecot()
        self.sink.stop()
        if self.daemon:
            self.daemon.stop()

    def logs(self):
        logs = (self.root / name for name in ("postfix.log", "dovecot.log", "etc/daemon.log"))
        return "\n".join(path.read_text(errors="replace")[-6000:] for path in logs if path.exists())

    def smtp(self, port=None):
        return smtplib.SMTP("127.0.0.1", port or self.smtp_port, "client.example", timeout=120)

    def send(self, raw, *to, sender="kim@remote.example", login=None, port=None):
        with self.smtp(port) as client:
            if login:
                client.login(login, PASSWORD)
            options = ["SMTPUTF8"] * (not "".join(to).isascii())
            assert not client.sendmail(sender, list(to) or [mail.ANA], mail.crlf(raw), options)
        return raw

    def queued(self):
        boxes = ("incoming", "active", "deferred")
        return [
            name
            for box in boxes
            for _, _, names in os.walk(self.root / "queue" / box)
            for name in names
        ]

    def flush(self):
        shell("postqueue", "-c", self.postfix, "-f")

    def settle(self):
        wait_until(lambda: not self.queued() and not self.queued())

    def imap(self, address=mail.ANA):
        client = IMAPClient("127.0.0.1", self.imap_port, ssl=False, timeout=120)
        client.login(address, PASSWORD)
        return client


@contextmanager
def running(hook="milter", separator=".", prepare=None, disk=None, site=None):
    """With `hook` None, the servers run without mailsort. `disk` may mount where mail is kept.

    `site` is called with the stack before `init` runs, and `prepare` after it.
    """
    with ExitStack() as cleanup:
        root = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ms-", dir="/tmp")))
        root.chmod(0o755)
        if disk:
            cleanup.enter_context(disk(root / "disk"))
        stack = Stack(root, separator, site)
        cleanup.callback(stack.stop)
        if hook:
            stack.wire(hook)
        if prepare:
            prepare(stack)
        stack.start()
        if hook:
            stack.daemon.start()
        yield stack
