"""The systemd unit, and the commands that start everything."""

import re
import sys

from mailsort.admin.site import Site
from mailsort.store import users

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


def lines(site: Site, user: str, group: str) -> list[str]:
    def word(path: object) -> str:
        text = str(path).replace("%", "%%")
        return (
            text
            if re.fullmatch(r"[\w/.%-]+", text)
            else '"' + re.sub(r'[\\"]', r"\\\g<0>", text) + '"'
        )

    writable = [site.config.state_dir, users.mail_root(site.config), *site.socket_folders]
    return [
        "cat > /etc/systemd/system/mailsort.service <<'END'",
        _UNIT.format(
            user=user,
            group=group,
            python=word(sys.executable),
            config=word(site.path),
            writable=" ".join(map(word, writable)),
        ),
        "END",
        "systemctl daemon-reload",
        "systemctl enable --now mailsort",
        *["doveadm reload"] * site.uses_sieve,
        "postfix reload",
    ]
