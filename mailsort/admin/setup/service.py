"""Keep `mailsort serve` running for one person: as a systemd user service, or a launchd agent."""

import os
import plistlib
import shlex
import sys
import time
from pathlib import Path

from mailsort import locations
from mailsort.admin.servers import tools
from mailsort.errors import Problem
from mailsort.state import files

_INHERITED = ("PATH", "XDG_CACHE_HOME")  # PATH is for a token_command
_BOOTSTRAP_TRIES = 30  # a second apart, while the agent that was stopped ends

_UNIT = """\
# `mailsort setup` writes this file anew. Change it with `systemctl --user edit mailsort`.
[Unit]
Description=mailsort

[Service]
Type=notify
ExecStart={command}
ExecReload=/bin/kill -HUP $MAINPID
Environment={environment}
Restart=always
RestartSec=10
WatchdogSec=60
KillMode=mixed
UMask=0077

[Install]
WantedBy=default.target
"""


class Systemd:
    def __init__(self) -> None:
        self.file = locations.config_home() / "systemd/user/mailsort.service"
        self.restart = "systemctl --user restart mailsort"
        self.stop = "systemctl --user disable --now mailsort"
        self.log = "journalctl --user -u mailsort"
        self.linger = "loginctl enable-linger"

    def is_there(self) -> bool:
        """A container, or a shell from `su`, may have the program and no manager for this user."""
        is_installed = tools.find("systemctl")
        return (
            bool(is_installed)
            and not tools.run("systemctl", "--user", "show-environment").returncode
        )

    def start(self, config: Path) -> None:
        program, *arguments = _command(config)
        words = [program, *(one.replace("$", "$$") for one in arguments)]
        variables = (f"{name}={value}" for name, value in _environment().items())
        unit = _UNIT.format(
            command=" ".join(map(_quoted, words)), environment=" ".join(map(_quoted, variables))
        )
        _write(self.file, os.fsencode(unit))
        for step in (["daemon-reload"], ["enable", "mailsort"], ["restart", "mailsort"]):
            done = tools.run("systemctl", "--user", *step)
            if done.returncode:
                raise _not_started(done.stderr, self.log)


class Launchd:
    _LABEL = "mailsort"

    def __init__(self) -> None:
        self._domain = f"gui/{os.getuid()}"
        self._log_file = locations.in_home("Library/Logs/mailsort.log")
        self.file = locations.in_home(f"Library/LaunchAgents/{self._LABEL}.plist")
        self.restart = f"launchctl kickstart -k {self._domain}/{self._LABEL}"
        self.stop = f"launchctl bootout {self._domain}/{self._LABEL}"
        self.log = f"tail {shlex.quote(str(self._log_file))}"
        self.linger = ""

    def is_there(self) -> bool:
        """The domain exists only while the user is logged in at the screen."""
        is_installed = tools.find("launchctl")
        return bool(is_installed) and not tools.run("launchctl", "print", self._domain).returncode

    def start(self, config: Path) -> None:
        agent = {
            "Label": self._LABEL,
            "ProgramArguments": _command(config),
            "EnvironmentVariables": _environment(),
            "RunAtLoad": True,
            "KeepAlive": True,
            "Umask": 0o077,
            "StandardErrorPath": str(self._log_file),
        }
        files.make_folder(self._log_file.parent)
        _write(self.file, plistlib.dumps(agent))
        was_loaded = not tools.run(
            "launchctl", "bootout", f"{self._domain}/{self._LABEL}"
        ).returncode
        for _ in range(_BOOTSTRAP_TRIES if was_loaded else 1):
            done = tools.run("launchctl", "bootstrap", self._domain, str(self.file))
            if not done.returncode:
                return
            time.sleep(1)
        raise _not_started(done.stderr, self.log)


Manager = Systemd | Launchd


def of_platform() -> Manager:
    return Launchd() if locations.is_macos() else Systemd()


def manager() -> Manager | None:
    """None where none runs for this user."""
    found = of_platform()
    return found if found.is_there() else None


def _command(config: Path) -> list[str]:
    return [sys.executable, "-P", "-m", "mailsort", "--config", str(config), "serve"]


def _environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if os.environ.get(name)}


def _quoted(word: str) -> str:
    """systemd.syntax(7), and the specifiers of systemd.unit(5)."""
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def _write(path: Path, content: bytes) -> None:
    files.make_folder(path.parent)
    files.write(path, [content])


def _not_started(said: str, log: str) -> Problem:
    return Problem(
        f"Your settings are saved, but the service did not start: {said.strip().rstrip('.')}."
        f" Read `{log}`, or run `mailsort serve` yourself."
    )
