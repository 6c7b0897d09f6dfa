"""Private IMAP servers on loopback, with no MTA: Dovecot, and Cyrus as an independent second."""

import os
import pwd
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from imapclient import IMAPClient

from tests.support import servers
from tests.support.daemon import free_port
from tests.support.home import wait_until
from tests.support.servers import DOVECOT_VERSION, MAIL_UID, shell

PASSWORD = "s3cr3t-of-the-account"
MASTER_PASSWORD = "s3cr3t-of-the-master"
CYRUS = Path(os.environ.get("MAILSORT_CYRUS") or "/var/cache/mailsort-cyrus")
BARE = "IMAP4rev1 UIDPLUS"  # no NOTIFY, CONDSTORE, MOVE, IDLE, NAMESPACE or LIST-STATUS

_DOVECOT = {
    "2.3": """\
disable_plaintext_auth = no
mail_location = {driver}:~/mail
passdb {{
  driver = static
  master = yes
  args = password={master}
}}
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={uid} home={root}/homes/%u allow_all_users=yes
}}
""",
    "2.4": """\
dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
auth_allow_cleartext = yes
mail_driver = {driver}
mail_home = {root}/homes/%{{user}}
mail_path = ~/mail
passdb master {{
  driver = static
  master = yes
  static_password = {master}
}}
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
""",
}
_DOVECOT_SHARED = """\
base_dir = {root}/run
state_dir = {root}/state
instance_name = {root.name}
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl = no
auth_verbose = yes
auth_failure_delay = 0
mail_fsync = never
namespace inbox {{
  inbox = yes
  separator = /
}}
service imap-login {{
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = 0
  }}
}}
service anvil {{
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
"""
_CYRUS = """\
configdirectory: {root}/state
defaultpartition: default
partition-default: {root}/homes
proc_path: {root}/state/proc
mboxname_lockpath: {root}/state/lock
idlesocket: {root}/state/idle
cyrus_user: nobody
allowplaintext: yes
sasl_mech_list: PLAIN
sasl_pwcheck_method: alwaystrue
autocreate_quota: 0
altnamespace: no
unixhierarchysep: no
"""
_CYRUS_SERVICES = """\
START {{
  recover cmd="{bin}/ctl_cyrusdb -r -C {root}/imapd.conf"
}}
SERVICES {{
  imap cmd="{bin}/imapd -C {root}/imapd.conf" listen="127.0.0.1:{port}" proto="tcp4" prefork=1
}}
DAEMON {{
  idled cmd="{bin}/idled -C {root}/imapd.conf"
}}
"""


def require(reason):
    if reason:
        (pytest.fail if os.environ.get("MAILSORT_REQUIRE_SERVERS") else pytest.skip)(reason)


def by_version(old, new):
    """Settings as Dovecot 2.3 writes them, or as 2.4 does."""
    return old if DOVECOT_VERSION == "2.3" else new


def offering(capabilities):
    switches = "".join(f"  {name} = yes\n" for name in capabilities.split())
    return by_version(
        f"imap_capability = {capabilities}\n",
        f"imap_capability =\nimap_capability {{\n{switches}}}\n",
    )


def certificate(folder, names="IP:127.0.0.1"):
    """Self-signed. Returns its file, and its key's."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    shell(
        "openssl", *options.split(), "-addext", f"subjectAltName={names}", "-out", cert,
        "-keyout", key,
    )  # fmt: skip
    return cert, key


def encrypting(folder):
    """The settings for mail_crypt with lz4, as mailcow has them."""
    private, public = folder / "private.pem", folder / "public.pem"
    shell("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "group:P-256", "-out", private)
    shell("openssl", "pkey", "-in", private, "-pubout", "-out", public)
    private.chmod(0o644)
    return by_version(
        "mail_plugins = mail_crypt zlib\nplugin {\n  mail_crypt_save_version = 2\n"
        f"  zlib_save = lz4\n  mail_crypt_global_public_key = <{public}\n"
        f"  mail_crypt_global_private_key = <{private}\n}}\n",
        "mail_plugins {\n  mail_crypt = yes\n  mail_compress = yes\n}\n"
        f"mail_compress_write_method = lz4\ncrypt_global_public_key_file = {public}\n"
        f"crypt_global_private_key main {{\n  crypt_private_key_file = {private}\n}}\n",
    )


class Server:
    prefix, separator = "", "/"

    def __init__(self, root):
        self.root, self.port, self._logins = root, free_port(), count()
        self.command, self.environment, self._process = [], None, None
        (root / "homes").mkdir()

    @property
    def url(self):
        return f"imap://127.0.0.1:{self.port}"

    @property
    def log(self):
        return (self.root / "log").read_text(errors="replace")

    def new_login(self):
        """Whose mailbox is empty. So one server does for many tests."""
        return f"user{next(self._logins)}"

    def client(self, login):
        client = IMAPClient("127.0.0.1", self.port, ssl=False, timeout=120)
        client.login(login, PASSWORD)
        return client

    def doveadm(self, *arguments):
        return shell("doveadm", "-c", self.root / "dovecot.conf", *arguments)

    def start(self):
        self._process = subprocess.Popen(self.command, env=self.environment, start_new_session=True)
        wait_until(lambda: self._process.poll() is not None or servers.answers(self.port))
        assert self._process.poll() is None

    def pids(self):
        """Its master's, and those of all that it has started."""
        children = Path(f"/proc/{self._process.pid}/task/{self._process.pid}/children")
        return [self._process.pid, *map(int, children.read_text().split())]

    def stop(self):
        """With its sessions, which are in the process group that it leads."""
        if self._process and self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            (self.root / "run/master.pid").unlink(missing_ok=True)


@contextmanager
def _running(prepare):
    with tempfile.TemporaryDirectory(prefix="ms-", dir="/tmp", ignore_cleanup_errors=True) as root:
        os.chmod(root, 0o755)
        server = Server(Path(root))
        prepare(server)
        try:
            server.start()
            yield server
        finally:
            server.stop()


def dovecot(settings="", driver="maildir"):
    """`settings` is added to its own. It may be a function of the server."""
    require(servers.unavailable())

    def prepare(server):
        root = server.root
        os.chown(root / "homes", MAIL_UID, MAIL_UID)
        own = (_DOVECOT[DOVECOT_VERSION] + _DOVECOT_SHARED).format(
            root=root,
            port=server.port,
            driver=driver,
            uid=MAIL_UID,
            password=PASSWORD,
            master=MASTER_PASSWORD,
        )
        added = settings(server) if callable(settings) else settings
        (root / "dovecot.conf").write_text(own + added)
        server.command = ["dovecot", "-F", "-c", root / "dovecot.conf"]

    return _running(prepare)


def cyrus():
    """Its folders are under INBOX, with a dot between levels."""
    if DOVECOT_VERSION == "2.4" and not CYRUS.exists():
        pytest.skip("Cyrus is run beside Dovecot 2.3 only")
    require(not (CYRUS / "complete").exists() and "Cyrus is not unpacked. Run .ci/cyrus")
    require(os.geteuid() and "Cyrus starts only as root")

    def prepare(server):
        root, programs, nobody = server.root, CYRUS / "usr/lib/cyrus/bin", pwd.getpwnam("nobody")
        for folder in ("homes", "state", "state/socket", "state/db", "run"):
            (root / folder).mkdir(exist_ok=True)
            os.chown(root / folder, nobody.pw_uid, nobody.pw_gid)
        (root / "imapd.conf").write_text(_CYRUS.format(root=root))
        services = _CYRUS_SERVICES.format(root=root, bin=programs, port=server.port)
        (root / "cyrus.conf").write_text(services)
        libraries = next(CYRUS.glob("usr/lib/*-linux-gnu"))
        server.environment = {"LD_LIBRARY_PATH": str(libraries), "CYRUS_USER": "nobody"}
        server.command = [programs / "master", "-C", root / "imapd.conf", "-M", root / "cyrus.conf"]
        server.command += ["-p", root / "run/master.pid"]
        server.prefix, server.separator = "INBOX.", "."

    return _running(prepare)
