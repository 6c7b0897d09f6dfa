"""The text that doveconf prints, as a tree of sections, and back again. No I/O."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_OPENING = re.compile(rf'([^\s="]+)(?: ({_QUOTED}|.+?))? \{{')
_SETTING = re.compile(rf"({_QUOTED}|[^\s=]+) =(.*)")
_PLAIN = re.compile(r"[^\s\"#\\<{}][^\"#\\]*(?<![\s{])")


@dataclass
class Section:
    """`kind label { ... }`. Values are kept as they were printed."""

    kind: str = ""
    label: str = ""
    values: dict[str, str] = field(default_factory=dict)
    sections: list["Section"] = field(default_factory=list)

    def get(self, name: str, default: str = "") -> str:
        return unquoted(self.values[name]) if name in self.values else default

    def all(self, kind: str) -> list["Section"]:
        return [section for section in self.sections if section.kind == kind]

    def one(self, kind: str, label: str = "") -> "Section":
        """An empty one, if there is none."""
        found = [section for section in self.all(kind) if section.label == label]
        return found[-1] if found else Section(kind, label)

    def listed(self, name: str, default: tuple[str, ...] = ()) -> list[str]:
        """A list, whether it is written as words, or as a section of switches as in 2.4."""
        words = list(default)
        if name in self.values:
            printed = self.values[name]
            if re.fullmatch(_QUOTED, printed):
                words = unquoted(printed).split()
            else:
                words = [unquoted(word) for word in re.findall(rf"{_QUOTED}|\S+", printed)]
        for word, switch in self.one(name).values.items():
            words = [other for other in words if other != word]
            if switch != "no":
                words.append(word)
        return words

    def under(self, other: "Section") -> "Section":
        """These settings, overridden by the other's."""
        sections = []
        for mine in self.sections:
            if mine.kind not in other.values:  # a list in words replaces one of switches
                sections.append(mine.under(other.one(mine.kind, mine.label)))
        known = {(section.kind, section.label) for section in sections}
        sections += [s for s in other.sections if (s.kind, s.label) not in known]
        return Section(self.kind, self.label, self.values | other.values, sections)

    def for_protocol(self, protocol: str) -> "Section":
        """What holds for it. Of two filters that fit, like lmtp and !imap, the first wins."""
        view = self
        for section in reversed(self.all("protocol")):
            excludes_another = section.label.startswith("!") and section.label != f"!{protocol}"
            if section.label == protocol or excludes_another:
                view = view.under(section)
        return view

    def lines(self) -> Iterator[str]:
        """What is inside it, as a config file has it."""
        for name, value in self.values.items():
            yield f"{name} = {value}".rstrip()
        for section in self.sections:
            label = quoted(section.label, always=" " in section.label) if section.label else ""
            yield " ".join(filter(None, [section.kind, label, "{"]))
            yield from (f"  {line}" for line in section.lines())
            yield "}"


def parse(text: str) -> Section:
    open_sections = [Section()]
    for line in map(str.strip, text.splitlines()):
        if line.startswith("#"):
            continue
        if setting := _SETTING.fullmatch(line):
            open_sections[-1].values[unquoted(setting[1])] = setting[2].strip()
        elif opening := _OPENING.fullmatch(line):
            section = Section(opening[1], unquoted(opening[2] or ""))
            open_sections[-1].sections.append(section)
            open_sections.append(section)
        elif line == "}" and len(open_sections) > 1:
            open_sections.pop()
    return open_sections[0]


def unquoted(printed: str) -> str:
    if re.fullmatch(_QUOTED, printed):
        return re.sub(r"\\(.)", r"\1", printed[1:-1])
    return printed


def quoted(value: str, always: bool = False) -> str:
    if _PLAIN.fullmatch(value) and not always:
        return value
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", value) + '"'
