"""`mailsort serve` as a real process, and a relay that keeps what it is sent."""

import os
import signal
import smtplib
import socket
import subprocess
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from aiosmtpd.controller import Controller

from mailsort.config import host_and_port
from tests.support import mail
from tests.support.home import wait_until

_ports = count()

# The interpreter may live where the mail user cannot read, so it keeps that one right of root's.
AS_USER = (
    "setpriv --reuid={0} --regid={0} --clear-groups"
    " --inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
)


def free_port():
    """Below the range that the kernel hands out, and apart for each process that runs tests."""
    while True:
        port = 10000 + (os.getpid() % 100 * 200 + next(_ports)) % 20000
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def _runs(pid, module):
    with suppress(FileNotFoundError, ProcessLookupError):
        return module in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


class Daemon:
    def __init__(self, home, uid=None):
        self.home, self.process, self._uid = home, None, uid
        self._log = home.root / "daemon.log"
        self._log.touch()

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def start(self, **changes):
        """With an LMTP hook on a free port, unless the config has one or needs no hook."""
        if self.home.config.sorts_after_arrival:
            self.home.configure(**changes)
        elif changes or not self.home.config.lmtp:
            listen = (
                self.home.config.lmtp.listen
                if self.home.config.lmtp
                else f"127.0.0.1:{free_port()}"
            )
            self.home.configure(**changes | {"lmtp": {"listen": listen} | changes.get("lmtp", {})})
        starts = self.log.count("INFO ready")
        prefix = AS_USER.format(self._uid).split() if self._uid else []
        with self._log.open("ab") as log:
            command = [*prefix, *self.home.command("serve")]
            self.process = subprocess.Popen(command, stderr=log, start_new_session=True)
        wait_until(lambda: self.log.count("INFO ready") > starts or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def workers(self):
        return self.children(b"mailsort.daemon.worker")

    def children(self, module):
        """Not a child that is yet to become one: to freeze that would freeze the daemon."""
        found = []
        for task in Path(f"/proc/{self.process.pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                found += map(int, (task / "children").read_text().split())
        return [pid for pid in found if _runs(pid, module)]

    def kill(self):
        """With its workers, which are in the process group that it leads."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            try:
                self.process.wait(30)
            finally:
                self.kill()

    def client(self):
        hook = self.home.config.lmtp
        where = (str(hook.socket_path),) if hook.socket_path else host_and_port("", hook.listen)
        client = (smtplib.LMTP if hook.protocol == "lmtp" else smtplib.SMTP)(
            *where, local_hostname="test", timeout=120
        )
        client.ehlo()
        return client

    def send(self, raw, *to, sender="kim@elsewhere.example"):
        """The reply code for each recipient."""
        with closing(self.client()) as client:
            return transact(client, raw, to or [mail.ANA], sender)


def transact(client, raw, to, sender="kim@elsewhere.example"):
    assert client.mail(sender, ["SMTPUTF8"])[0] == 250
    codes = [client.rcpt(address)[0] for address in to]
    if 250 not in codes:
        client.rset()
        return codes
    replies = [client.data(mail.crlf(raw))[0]]
    for _ in range(codes.count(250) - 1):
        replies.append(client.getreply()[0] if isinstance(client, smtplib.LMTP) else replies[0])
    return [replies.pop(0) if code == 250 else code for code in codes]


class Sink:
    def __init__(self, **options):
        """The options are those of aiosmtpd's Controller."""
        self.port, self.mail, self._controller, self._options = free_port(), [], None, options

    async def handle_DATA(self, server, session, envelope):
        self.mail.append(envelope)
        return "250 OK"

    def start(self):
        self._controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="sink", ready_timeout=30, **self._options
        )
        self._controller.start()
        return self

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None
