"""Whether Dovecot has room for the connection that mailsort holds for each user."""

from collections.abc import Iterator
from pathlib import Path

from mailsort.admin.servers.dovecot import Dovecot
from mailsort.config import Config
from mailsort.mailbox.protocol import Fault

_PROCESS_LIMIT = 1024  # Dovecot's default, for its imap service
_INSTANCES = Path("/proc/sys/fs/inotify/max_user_instances")


def faults(config: Config, dovecot: Dovecot, users: int) -> Iterator[Fault]:
    """Half of each limit is left to the users' own clients."""
    if not (config.imap and config.learning.watch and dovecot.is_known):
        return
    written = dovecot.settings.one("service", "imap").get("process_limit")
    processes = int(written) if written.isdecimal() else _PROCESS_LIMIT
    if 2 * users > processes:
        yield Fault(
            f"mailsort takes {users:,} of Dovecot's {processes:,} IMAP processes",
            f"Set process_limit = {processes + users} in its `service imap`.",
        )
    instances = int(_INSTANCES.read_text()) if _INSTANCES.exists() else 2 * users
    if 2 * users > instances:
        yield Fault(
            f"mailsort's sessions take {users:,} of {instances:,} inotify instances",
            f"Run `sysctl fs.inotify.max_user_instances={4 * users}`; keep it in /etc/sysctl.d.",
        )
