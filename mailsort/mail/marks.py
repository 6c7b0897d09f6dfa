"""What spam filters and DMARC checks have written into a message's header.

Any one mark counts, so a sender's own "No" further up or down hides nothing. Fields are read whole,
since a sender can lengthen the server's by adding signatures.
"""

import re

from mailsort import limits
from mailsort.mail import recovery, wire

# What SpamAssassin, amavis and rspamd add to mail that they take for spam.
_SPAM = {
    "x-spam-flag": re.compile(r"(?:yes|true)\b", re.I),
    "x-spam": re.compile(r"(?:yes|true)\b", re.I),
    "x-spam-status": re.compile(r"yes\b", re.I),
    "x-spamd-result": re.compile(r"\w+: true\b", re.I),
    "x-rspamd-action": re.compile(r"add.header|rewrite.subject|reject|quarantine", re.I),
    "x-amavis-alert": re.compile(r"(?:infected|banned)\b", re.I),
    "subject": re.compile(r"\*{3,5} ?spam ?\*{3}", re.I),  # rspamd may leave no other mark
}
_DMARC_RESULT = re.compile(r"(?:^|;) ?dmarc ?(?:/ ?\d+ ?)?= ?(?:fail|reject|quarantine)\b", re.I)
_DMARC_SYMBOL = re.compile(r"\bDMARC_POLICY_(?:REJECT|QUARANTINE|SOFTFAIL)\b")
_TOKEN = re.compile(r'\\.|[()"]|[^\\()"]+')


def is_spam(header: bytes) -> bool:
    """rspamd encodes its mark along with a subject that is not ASCII."""
    return any(
        mark.match(recovery.decoded(value[: limits.FIELD_CHARS]).lstrip())
        for name, mark in _SPAM.items()
        for value in wire.all_fields(header, name)
    )


def fails_dmarc(header: bytes) -> bool:
    """RFC 8601 §2.2, or rspamd's symbols."""
    results = map(_without_remarks, wire.all_fields(header, "authentication-results"))
    symbols = wire.all_fields(header, "x-spamd-result")
    return any(map(_DMARC_RESULT.search, results)) or any(map(_DMARC_SYMBOL.search, symbols))


def _without_remarks(value: str) -> str:
    """Less its comments and quoted strings (RFC 5322 §3.2). With one left open, all of it."""
    kept, depth, is_quoted = [], 0, False
    for token in _TOKEN.findall(value):
        if is_quoted:
            is_quoted = token != '"'
        elif token == "(":
            depth += 1
        elif depth:
            depth -= token == ")"
        elif token == '"':
            is_quoted = True
        else:
            kept.append(token)
    return value if depth or is_quoted else " ".join("".join(kept).split())
