"""Work out the folders that `suggest` proposes, and check their names. Nothing here writes."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from mailsort.commands import outcomes
from mailsort.commands.context import Context
from mailsort.commands.folder_names import folders_named
from mailsort.commands.refusals import Because, FolderHasAction, Refused, SpecialName
from mailsort.learn.preferences import ruling
from mailsort.learn.sent import Sent
from mailsort.learn.suggestions import grouping, streams
from mailsort.learn.suggestions.proposal import Proposal
from mailsort.mail.message import Message
from mailsort.mail.words import fold
from mailsort.mailbox.roles import Roles
from mailsort.sync import moves
from mailsort.verdict import Meaning

MOST = 5000  # of INBOX's newest messages are looked at
_MOST_FILED = 2000
_MOST_READ = 400  # by the language model, which takes about 8 s for these
_SAMPLES = 3
NAME_CHARS = 60
# Servers part levels with a dot or a slash, and * and % are IMAP's wildcards (RFC 3501 §5.1).
_LEVEL = re.compile(r'[^./\\*%":~#\s][^./\\*%":]*(?<!\s)')
_MAILDIR_NAMES = ("inbox", "cur", "new", "tmp", "subscriptions")


def proposals(context: Context) -> list[Proposal]:
    """Mail that the user has a rule about is in none."""
    ledger, rules = context.ledger, context.ledger.preferences.rules
    movable = moves.movable(context.account, "suggest", MOST)
    newest_first = sorted([*movable, *ledger.messages.put_away(MOST)], key=lambda one: -one.arrived)
    texts = [context.texts[one.identity] for one in newest_first]
    mail = [text.message for text in texts if not any(ruling(rules, text))]
    sent, address = Sent(ledger.sent.hashes()), context.account.user.address
    found = streams.find(mail, sent, address, partial(_read, context))
    names: dict[str, str] = {}

    def usable(name: str) -> str:
        if name not in names:
            try:
                names[name] = folder_name(context, name)
            except Refused:
                names[name] = ""
        return names[name]

    return grouping.propose(found, {one.identity for one in movable}, _filed(context), usable)


def folder_name(context: Context, name: str) -> str:
    """As the user's folder is spelt, if they have it. Raises Refused where it will not do."""
    ledger, config = context.ledger, context.config
    present = ledger.folders.present()
    had = folders_named(name, [folder for folder in present if folder.kind == "plain"])
    if name and len(had) == 1:
        if action := ledger.preferences.action(had[0].id):
            raise Refused(FolderHasAction(had[0].name, action))
        return had[0].name
    if len(name) > NAME_CHARS or not all(map(_LEVEL.fullmatch, name.split("/"))):
        raise Refused(Because.BAD_FOLDER_NAME)
    taken = {*_MAILDIR_NAMES, *(fold(folder.name) for folder in present if folder.kind != "plain")}
    is_plain = Roles(config.folders, config.server).kind(name) == "plain"
    if not is_plain or fold(name.partition("/")[0]) in taken:
        raise Refused(SpecialName(name))
    return name


def shown(context: Context, proposed: Sequence[Proposal]) -> list[outcomes.Proposed]:
    had = {folder.name for folder in context.ledger.folders.present()}
    return [
        outcomes.Proposed(
            proposal.folder,
            is_new=proposal.folder not in had,
            sources=Counter(one.name for one in proposal.sources for _ in one.mail).most_common(),
            samples=_samples(context, proposal),
        )
        for proposal in proposed
    ]


def _read(context: Context, mail: Sequence[Message]) -> Mapping[str, Meaning]:
    if not (meanings := context.meanings):
        return {}
    for message in [one for one in mail if one.identity not in meanings.kept][:_MOST_READ]:
        meanings.read(message)
    return meanings.kept


def _samples(context: Context, proposal: Proposal) -> list[str]:
    """Different subjects, from each of the largest sources in turn."""
    subjects: dict[str, str] = {}
    for turn in range(_SAMPLES * _SAMPLES):
        for source in proposal.sources[:_SAMPLES]:
            for identity in source.mail[turn : turn + 1]:
                subject = context.texts[identity].message.subject
                subjects.setdefault(re.sub(r"(?i)\d|re: ", "", subject), subject)
    return list(subjects.values())[:_SAMPLES]


def _filed(context: Context) -> grouping.Filed:
    ledger, mail = context.ledger, defaultdict(list)
    names = {f.id: f.name for f in ledger.folders.present() if f.kind == "plain"}
    examples = sorted(e for e in ledger.messages.examples() if e.folder in names)
    for example in examples[-_MOST_FILED:]:
        mail[names[example.folder]].append(context.texts[example.identity].message)
    return grouping.Filed(mail)
