"""Run a Sieve script with Dovecot's own tools."""

import os
import re
import tempfile
from pathlib import Path

from tests.support.servers import DOVECOT_VERSION, MAIL_UID, shell

_STORAGE = {
    "2.3": "mail_location = maildir:{root}/mail\n",
    "2.4": (
        "dovecot_config_version = 2.4.0\n"
        "dovecot_storage_version = 2.4.0\n"
        "mail_driver = maildir\n"
        "mail_path = {root}/mail\n"
    ),
}


def filed_by(script, messages):
    """The folder that the script chooses for each message."""
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        root = Path(scratch)
        root.chmod(0o777)
        settings = _STORAGE[DOVECOT_VERSION].format(root=root)
        settings += "ssl = no\nstats_writer_socket_path =\n"
        settings += "namespace inbox {\n  inbox = yes\n  separator = /\n}\n"
        if os.geteuid() == 0:
            settings += f"mail_uid = {MAIL_UID}\nmail_gid = {MAIL_UID}\n"
        (root / "conf").write_text(settings)
        (root / "s.sieve").write_text(script, "utf-8")
        shell("sievec", "-c", root / "conf", root / "s.sieve")
        folders = []
        for raw in messages:
            (root / "message").write_bytes(raw)
            output = shell("sieve-test", "-c", root / "conf", root / "s.sieve", root / "message")
            folders.append(re.search("store message in folder: (.*)", output)[1])
        return folders
