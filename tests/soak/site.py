"""The server of a soak run, and its users. Each folder's name says whose it is.

Ana drags, flags, uploads, forwards, sweeps, files on the page and sends commands. Bob only reads
the page, and his mail is restored and re-synced. Cy's address is an alias that also reaches Bob and
an outsider. Dee moves mail in bulk.
"""

import io
from collections import Counter
from contextlib import contextmanager, redirect_stdout

from mailsort.cli import mailbox as subcommands
from mailsort.cli.parser import parse
from mailsort.meaning import files as model_files
from mailsort.state import accounts, files, filters
from tests.soak import faults
from tests.support import mail, page, servers
from tests.support.daemon import Daemon, free_port
from tests.support.home import Home
from tests.support.mail import ANA, BOB

CY, DEE = "cy@example.org", "dee@example.org"
FORWARDED_TO = "out@remote.example"
DRAGGED_TO = ("ana-Dragged 1", "ana-Dragged 2")
FILED_IN = "ana-Page"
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
RUNS_SIEVE = ("sieve", "milter", "imap")
_KEPT = 20
_FLAGGING = 'require "imap4flags"; if exists "X-Flag-It" { addflag "\\\\Flagged"; }'


def _in_this_process(home, command, *arguments):
    """It saves the imports of a new one."""
    with redirect_stdout(io.StringIO()) as printed:
        options = parse(["--config", str(home.path), command, *arguments])
        assert not getattr(subcommands, command)(options), printed.getvalue()
    return printed.getvalue()


def named_for(address, folder):
    return folder if folder in ("INBOX", "Junk") else f"{address.partition('@')[0]}-{folder}"


class Site:
    """Its boxes are the users' files, whichever way mailsort reaches them."""

    def __init__(self, stack, has_page):
        self.stack = stack
        (stack.root / "files").mkdir()
        as_files = Home(stack.root / "files")
        as_files.configure(
            state_dir=f"{stack.root}/disk/state",
            maildir=f"{stack.root}/disk/mail/{{domain}}/{{local}}/Maildir",
        )
        self.ana, self.bob, self.cy, self.dee = map(as_files.box, (ANA, BOB, CY, DEE))
        self.mail_backup = stack.root / "disk/mail/backup"
        self.language_model = stack.root / "language-model"
        self.page = f"127.0.0.1:{free_port()}" if has_page else None
        self.daemons = []  # Ana's account has a second one, as on her laptop
        self.links, self.private, self.own_texts, self.like_forwarded = {}, {}, {}, []

    @property
    def anas_states(self):
        """Ana, as each daemon knows her."""
        return [accounts.named(daemon.home.config, ANA) for daemon in self.daemons]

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
        if hook in RUNS_SIEVE:
            stack.own_script(ANA, _FLAGGING)
        self.daemons.insert(0, stack.daemon)
        self.language_model.mkdir()
        for file in model_files.FILES:
            (self.language_model / file.name).symlink_to(model_files.folder(None) / file.name)
        stack.home.configure(web=self.page and {"listen": self.page})
        for daemon in self.daemons:
            daemon.home.configure(
                forward={"relay": f"127.0.0.1:{stack.sink.port}", "per_hour": 10**6},
                learning={"poll_seconds": 1},
                sorting={"language_model": str(self.language_model)},
            )

    def _as_accounts(self):
        stack, password = self.stack, self.stack.root / "password"
        files.write(password, [servers.PASSWORD.encode()])
        login = {"server": f"imap://127.0.0.1:{stack.imap_port}", "password_file": str(password)}
        (stack.root / "laptop").mkdir()
        laptop = Home(stack.root / "laptop")
        laptop.path.unlink()
        for home, state, users in (
            (stack.home, "state", (ANA, BOB, CY, DEE)),
            (laptop, "laptop", [ANA]),
        ):
            home.configure(
                state_dir=f"{stack.root}/disk/{state}",
                account=[{"address": address} | login for address in users],
                learning={"welcome": False},
            )
        stack.daemon = Daemon(stack.home)
        self.daemons.append(Daemon(laptop))

    def fill(self, filed, moved_at_once):
        for box in (self.ana, self.bob, self.cy):
            for folder, raw in filed:
                box.put(named_for(box.address, folder), raw, days_ago=1)
            subject = named_for(box.address, "private")
            self.private[box.address] = box.put("INBOX", mail.written(subject), days_ago=1)
        for _ in range(_KEPT):
            for folder in (faults.RESTORED, faults.COPIED):
                self.bob.put(folder, mail.of_kind("newsletter"), days_ago=1)
        for number in range(moved_at_once):
            raw = b"Message-ID: <%d@soak>\n%s" % (number, filed[number % len(filed)][1][:3000])
            self.dee.put("Before", raw, days_ago=1)
        for name in (*DRAGGED_TO, FILED_IN, "ana-Keywords"):
            self.ana.folder(name)
        self.dee.folder("After")
        for box in (self.ana, self.bob, self.cy):
            prefix = named_for(box.address, "")
            folders = [name for name in box.names() if name.startswith(prefix)]
            self.own_texts[box.address] = [f"{prefix}private", *folders]

    def teach(self, filed):
        sizes = Counter(folder for folder, _ in filed if folder not in ("INBOX", "Junk"))
        [(largest, _)] = sizes.most_common(1)
        self.like_forwarded = [raw for folder, raw in filed if folder == largest]
        for daemon in self.daemons:
            # In a long run, the drags draw most mail to the second.
            for folder in (named_for(ANA, largest), DRAGGED_TO[0]):
                _in_this_process(daemon.home, "tell", ANA, f"forward {folder}: {FORWARDED_TO}")
        for address in (BOB, CY, DEE):
            _in_this_process(self.stack.home, "learn", address)
        for address in (ANA, BOB) if self.page else ():
            self.links[address] = page.link_in(
                _in_this_process(self.stack.home, "tell", address, "page")
            )
        self.mailsort("backup", self.stack.root / "backup", BOB)
        files.make_folder(self.mail_backup)
        self.doveadm("backup", "-u", BOB, f"maildir:{self.mail_backup}")


@contextmanager
def running(hook, filed, moved_at_once, has_page):
    def prepare(stack):
        stack.site = Site(stack, has_page)
        stack.site.wire(hook)
        stack.site.fill(filed, moved_at_once)

    with servers.running(None, prepare=prepare, disk=faults.own_disk) as stack:
        try:
            stack.site.teach(filed)
            for daemon in stack.site.daemons:
                daemon.start()
            yield stack.site
        except BaseException:
            print(stack.logs())
            raise
        finally:
            for daemon in stack.site.daemons:
                daemon.stop()
