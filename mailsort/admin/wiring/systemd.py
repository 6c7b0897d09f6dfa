"""The systemd unit, and the commands that start and stop the daemon."""

import re
import sys
from pathlib import Path

from mailsort import mailbox
from mailsort.admin.site import Site
from mailsort.admin.wiring import transaction

UNIT = Path("/etc/systemd/system/mailsort.service")

_UNIT = """\
[Unit]
Description=mailsort
After=network.target local-fs.target remote-fs.target

[Service]
Type=notify
User={user}
Group={group}
ExecStart={python} -P -m mailsort --config {config} serve
ExecReload=/bin/kill -HUP $MAINPID
Restart=always
RestartSec=2
WatchdogSec=60
KillMode=mixed
UMask=0077
LimitNOFILE=8192
ProtectSystem=strict
ReadWritePaths={writable}
ProtectHome=read-only
PrivateTmp=yes
PrivateDevices=yes
NoNewPrivileges=yes
CapabilityBoundingSet=
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
LockPersonality=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service

[Install]
WantedBy=multi-user.target"""

STOP = [
    f"if [ -e {UNIT} ]; then systemctl disable --now mailsort; fi",
    f"rm -f {UNIT}",
    "systemctl daemon-reload",
]
AFTER_FAILED_STOP = ["systemctl daemon-reload", "systemctl enable --now mailsort"]
AFTER_FAILED_START = [
    f"[ -e {UNIT} ] || systemctl disable --now mailsort",
    "systemctl daemon-reload",
    f"[ ! -e {UNIT} ] || systemctl restart mailsort",
]


def start(site: Site, user: str, group: str) -> list[str]:
    roots = mailbox.store(site.config).local_roots()
    writable = [site.config.state_dir, *roots, *site.socket_folders]
    unit = _UNIT.format(
        user=user,
        group=group,
        python=_word(sys.executable),
        config=_word(site.path),
        writable=" ".join(map(_word, writable)),
    )
    return [
        *transaction.writing(UNIT, unit),
        "systemctl daemon-reload",
        "systemctl enable mailsort",
        "systemctl restart mailsort",
    ]


def _word(path: object) -> str:
    """systemd.syntax(7)."""
    text = str(path).replace("%", "%%")
    if re.fullmatch(r"[\w/.%-]+", text):
        return text
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", text) + '"'
