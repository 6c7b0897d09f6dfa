"""Private instances of Postfix and Dovecot on loopback, wired by the lines that `init` prints."""

import os
import shutil
import smtplib
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from imapclient import IMAPClient

from tests.support import mail
from tests.support.daemon import Daemon, Sink, free_port
from tests.support.home import Home, wait_until

MAIL_UID = 5000
USERS = ("ana", "bob", "cy", "jörg")
PASSWORD = "secret"
os.environ["PATH"] += ":/usr/sbin"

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
_DOVECOT_CONF = """\
base_dir = {root}/run
state_dir = {root}/dovecot/state
instance_name = {root.name}
log_path = {root}/dovecot.log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
auth_username_chars =
quota_full_tempfail = yes
postmaster_address = postmaster@example.org
submission_host = 127.0.0.1:{smtp}
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={uid} home={root}/disk/mail/%d/%n allow_all_users=yes
}}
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
"""


def unavailable():
    """Why the servers cannot be started here, if they cannot."""
    if missing := [name for name in ("postfix", "dovecot", "sievec") if not shutil.which(name)]:
        return f"{missing[0]} is not installed"
    if not subprocess.getoutput("dovecot --version").startswith("2.3"):
        return "the test servers' settings are for Dovecot 2.3"
    return "Postfix starts only as root" if os.geteuid() else ""


def shell(*command, input=None):
    done = subprocess.run(list(map(str, command)), input=input, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 5) as connection:
        return connection.recv(1)


class Stack:
    def __init__(self, root, separator):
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
        self.dovecot.write_text(
            _DOVECOT_CONF.format(**values, uid=MAIL_UID, password=PASSWORD, separator=separator)
        )
        self._processes = []

    def wire(self, hook):
        """Run all that `init` prints, except the part for systemd."""
        folder = self.root / "etc"
        (folder / "config.toml").touch()
        self.home = Home(folder)
        self.home.path.unlink()
        done = self.home.run(
            "init", "--hook", hook, "--state-dir", self.root / "disk/state", *self.options
        )
        assert done.returncode == 0, done.stderr
        self.printed = done.stdout
        shell("sh", input=done.stdout.rpartition(". Start\n")[0])
        self.home.configure(
            learning={"welcome": False}, forward={"relay": f"127.0.0.1:{self.smtp_port}"}
        )
        self.daemon = Daemon(self.home, MAIL_UID)

    @property
    def options(self):
        return "--postfix", self.postfix, "--dovecot", self.dovecot

    def start(self):
        os.utime(self.postfix / "main.cf", (0, 0))  # Postfix waits for a fresh one to settle
        shell("postfix", "-c", self.postfix, "start")
        self._processes.append(subprocess.Popen(["dovecot", "-F", "-c", self.dovecot]))
        self.sink.start()
        wait_until(lambda: _answers(self.imap_port) and _answers(self.smtp_port))

    def stop(self):
        subprocess.run(["postfix", "-c", self.postfix, "abort"], capture_output=True)
        for process in self._processes:
            process.terminate()
            process.wait()
        self.sink.stop()

    def logs(self):
        logs = (self.root / name for name in ("postfix.log", "dovecot.log", "etc/daemon.log"))
        return "\n".join(path.read_text(errors="replace")[-6000:] for path in logs if path.exists())

    def smtp(self):
        return smtplib.SMTP("127.0.0.1", self.smtp_port, "client.example", timeout=120)

    def send(self, raw, *to, sender="kim@remote.example", login=None):
        with self.smtp() as client:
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
def running(hook="milter", separator=".", prepare=None, disk=None):
    """With `hook` None, the servers run without mailsort. `disk` may mount where mail is kept."""
    with ExitStack() as cleanup:
        root = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ms-", dir="/tmp")))
        root.chmod(0o755)
        if disk:
            cleanup.enter_context(disk(root / "disk"))
        stack = Stack(root, separator)
        if hook:
            stack.wire(hook)
            cleanup.callback(stack.daemon.stop)
        cleanup.callback(stack.stop)
        if prepare:
            prepare(stack)
        stack.start()
        if hook:
            stack.daemon.start()
        yield stack
