"""The server of a soak run, and its users. Each folder's name says whose it is.

Ana drags, forwards, sweeps and sends commands. Bob does nothing, and his mail is restored and
re-synced. Cy's address is an alias that also reaches Bob and an outsider. Dee moves mail in bulk.
"""

from collections import Counter
from contextlib import contextmanager

from mailsort.state import accounts, files, filters
from tests.soak import faults
from tests.support import mail, servers
from tests.support.daemon import Daemon
from tests.support.home import Home
from tests.support.mail import ANA, BOB

CY, DEE = "cy@example.org", "dee@example.org"
FORWARDED_TO = "out@remote.example"
DRAGGED_TO = ("ana-Dragged 1", "ana-Dragged 2")
# What `init` is asked for. An account has no hook, and is sorted after its mail arrives.
# The slowest come first, so that the cores finish together.
WIRINGS = {
    "account": (),
    "pipe": ("lmtp",),
    "sieve": ("milter",),
    "milter": ("milter",),
    "imap": ("milter", "--imap"),
    "lmtp": ("lmtp",),
}
_KEPT = 20


def named_for(address, folder):
    return folder if folder in ("INBOX", "Junk") else f"{address.partition('@')[0]}-{folder}"


class Site:
    """Its boxes are the users' files, whichever way mailsort reaches them."""

    def __init__(self, stack):
        self.stack = stack
        (stack.root / "files").mkdir()
        as_files = Home(stack.root / "files")
        as_files.configure(
            state_dir=f"{stack.root}/disk/state",
            maildir=f"{stack.root}/disk/mail/{{domain}}/{{local}}/Maildir",
        )
        self.ana, self.bob, self.cy, self.dee = map(as_files.box, (ANA, BOB, CY, DEE))
        self.mail_backup = stack.root / "disk/mail/backup"

    def mailsort(self, *arguments):
        return servers.shell(*self.stack.home.command(*arguments))

    def doveadm(self, *arguments):
        return servers.shell("doveadm", "-c", self.stack.dovecot, *arguments)

    @property
    def commands_to(self):
        secret = filters.load(self.ana.user).setup.secret
        return accounts.secret_address(self.stack.home.config, self.ana.user, secret)

    def wire(self, hook):
        stack = self.stack
        if WIRINGS[hook]:
            stack.wire(*WIRINGS[hook])
        else:
            self._as_accounts()
        if hook == "sieve":
            stack.postconf("-e", "smtpd_milters =")
        stack.home.configure(
            forward={"relay": f"127.0.0.1:{stack.sink.port}", "per_hour": 10**6},
            learning={"poll_seconds": 1},
        )

    def _as_accounts(self):
        stack, password = self.stack, self.stack.root / "password"
        files.write(password, [servers.PASSWORD.encode()])
        login = {"server": f"imap://127.0.0.1:{stack.imap_port}", "password_file": str(password)}
        stack.home.configure(
            state_dir=f"{stack.root}/disk/state",
            account=[{"address": address} | login for address in (ANA, BOB, CY, DEE)],
            learning={"welcome": False},
        )
        stack.daemon = Daemon(stack.home)

    def fill(self, filed, moved_at_once):
        for box in (self.ana, self.bob, self.cy):
            for folder, raw in filed:
                box.put(named_for(box.address, folder), raw, days_ago=1)
        for _ in range(_KEPT):
            for folder in (faults.RESTORED, faults.COPIED):
                self.bob.put(folder, mail.of_kind("newsletter"), days_ago=1)
        for number in range(moved_at_once):
            raw = b"Message-ID: <%d@soak>\n%s" % (number, filed[number % len(filed)][1][:3000])
            self.dee.put("Before", raw, days_ago=1)
        for name in (*DRAGGED_TO, "ana-Keywords"):
            self.ana.folder(name)

    def teach(self, filed):
        sizes = Counter(folder for folder, _ in filed if folder not in ("INBOX", "Junk"))
        largest = named_for(ANA, sizes.most_common(1)[0][0])
        for folder in (largest, DRAGGED_TO[0]):  # in a long run, the drags draw most mail there
            self.mailsort("tell", ANA, f"forward {folder}: {FORWARDED_TO}")
        for address in (BOB, CY, DEE):
            self.mailsort("learn", address)
        self.mailsort("backup", self.stack.root / "backup", BOB)
        files.make_folder(self.mail_backup)
        self.doveadm("backup", "-u", BOB, f"maildir:{self.mail_backup}")


@contextmanager
def running(hook, filed, moved_at_once):
    def prepare(stack):
        stack.site = Site(stack)
        stack.site.wire(hook)
        stack.site.fill(filed, moved_at_once)

    with servers.running(None, prepare=prepare, disk=faults.own_disk) as stack:
        try:
            stack.site.teach(filed)
            stack.daemon.start()
            yield stack.site
        except BaseException:
            print(stack.logs())
            raise
