"""Normalise a message's header for rules to match: one field a line, named in lower case."""

import re

from mailsort.mail import mime, recovery, wire

# Any other name without a hyphen is more often a slip, like form: for from:.
_WITHOUT_A_HYPHEN = frozenset({
    "bcc", "cc", "comments", "date", "importance", "keywords", "organization", "precedence",
    "priority", "received", "references", "sender", "sensitivity",
})  # fmt: skip
_SIGNATURE = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60,}")
_SIGNED_FROM = 300  # characters in a field


def is_plain_name(name: str) -> bool:
    """Whether it can only be meant as a header's."""
    return "-" in name or name in _WITHOUT_A_HYPHEN


def kept(part: mime.Part) -> str:
    """Less mailsort's own fields, and the base64 of signatures, which would swell the ledger."""
    lines = []
    for name, value in part.raw_items():
        if len(value) > _SIGNED_FROM and "=?" not in value:
            value = _SIGNATURE.sub("", value)
        if not name.lower().startswith(wire.OWN_PREFIX):
            lines.append(f"{name.lower()}:{' '.join(value.split())}")
    return "\n".join(lines).encode(errors="surrogateescape").decode(errors="replace")


def values(header: str, name: str) -> list[str]:
    """Of each field with that name, with its encoded words read."""
    found = re.findall(rf"^{re.escape(name)}:(.*)", header, re.M)
    return [recovery.decoded(value) for value in found]
