"""Postfix's settings, in main.cf and for each service in master.cf."""

import re
from dataclasses import dataclass
from pathlib import Path

from mailsort.admin.servers import tools

_FOLDERS = (Path("/etc/postfix"), Path("/usr/local/etc/postfix"))
_REFERENCE = re.compile(r"\$[{(]?(\w+)[})]?")


@dataclass(frozen=True)
class Service:
    name: str  # with its type, like submission/inet
    program: str
    line: str


@dataclass(frozen=True)
class Postfix:
    """A setting is named as in main.cf, or as service/type/name for a service's own."""

    folder: Path
    written: dict[str, str]  # those that are set, unexpanded
    defaults: dict[str, str]
    expanded: dict[str, str]
    services: tuple[Service, ...]

    @classmethod
    def read(cls, folder: Path | None) -> "Postfix | None":
        """None where it is not installed."""
        folder = folder or next((f for f in _FOLDERS if (f / "main.cf").exists()), None)
        if not folder or not tools.find("postconf"):
            return None

        def postconf(*flags: str) -> str:
            return tools.output("postconf", "-c", str(folder.absolute()), *flags)

        written = _settings(postconf("-n") + postconf("-P"))
        if written.get("config_directory") == str(folder.absolute()):
            del written["config_directory"]  # -c has set it
        entries = [line.split() for line in postconf("-M").splitlines()]
        return cls(
            folder.absolute(),
            written,
            _settings(postconf("-d")),
            _settings(postconf("-x") + postconf("-xP")),
            tuple(Service(f"{e[0]}/{e[1]}", e[7], " ".join(e)) for e in entries),
        )

    @classmethod
    def unknown(cls) -> "Postfix":
        """Stands in where Postfix is on another host."""
        defaults = {"queue_directory": "/var/spool/postfix", "mail_owner": "postfix"}
        defaults |= dict.fromkeys(("mime_header_checks", "nested_header_checks"), "$header_checks")
        return cls(_FOLDERS[0], {}, defaults, defaults, ())

    @property
    def is_known(self) -> bool:
        return bool(self.services)

    def value(self, name: str, service: Service | None = None) -> str:
        """Expanded, as it holds for a service or else in general."""
        general = self.expanded.get(name, "")
        return self.expanded.get(f"{service.name}/{name}", general) if service else general

    def running(self, program: str) -> list[Service]:
        return [service for service in self.services if service.program == program]

    def lookup(self, tables: str, key: str) -> str:
        """What the first of a setting's tables to have the key says."""
        listed = [table.removeprefix("proxy:") for table in items(self.value(tables))]
        if not listed:
            return ""
        return tools.run("postmap", "-c", str(self.folder), "-q", key, *listed).stdout.strip()


def items(value: str) -> list[str]:
    """A list's entries. One may hold commas and spaces within braces."""
    found, depth = [""], 0
    for character in value:
        if depth == 0 and (character == "," or character.isspace()):
            found.append("")
            continue
        depth += (character == "{") - (character == "}")
        found[-1] += character
    return [item for item in found if item]


def references(value: str, settings: dict[str, str]) -> set[str]:
    """The settings that a value names, and those that they name in turn."""
    found: set[str] = set()
    waiting = _REFERENCE.findall(value)
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += _REFERENCE.findall(settings.get(name, ""))
    return found


def _settings(text: str) -> dict[str, str]:
    pairs = (line.partition(" =") for line in text.splitlines())
    return {name.strip(): value.strip() for name, _, value in pairs}
