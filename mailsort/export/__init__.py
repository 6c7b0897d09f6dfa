"""Export a user's rules, and a simplified form of their model (a profile), as a Sieve script.

The script runs without mailsort.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.export import script
from mailsort.export.matching import Seen, Tests
from mailsort.learn.decide import decide
from mailsort.learn.examples import INBOX
from mailsort.learn.preferences import Rule, ruling
from mailsort.learn.profiles import learning
from mailsort.learn.profiles.profile import Profile
from mailsort.mail.message import Message
from mailsort.mail.mime import Unreadable
from mailsort.mailbox.protocol import Fetched, Mailbox
from mailsort.sorter import thresholds
from mailsort.state.accounts import User
from mailsort.state.ledger import Ledger
from mailsort.training import Taught, Training, publish, train

_SAMPLE = 2000
_UNTRIED_NAMED = 10


@dataclass(frozen=True)
class Export:
    script: str
    agreement: str


def export(ledger: Ledger, mailbox: Mailbox, config: Config, user: User) -> Export:
    training = train(Taught.read(ledger), config, publish(ledger, config, user))
    preferences, folders = training.filter.setup.preferences, training.taught.folders
    rules = list(preferences.rules)
    if short := learning.shortage([example for example, _ in training.filed]):
        if not rules:
            raise Problem(
                f"{user.address} must file {short} more messages before there is a profile."
            )
        profile = Profile("rules", ())
    else:
        profile = training.learn_profile(preferences.profile or "prototype")
    mail = _sample(ledger, mailbox, training)
    terms = [term for rule in rules for term in rule.keywords]  # first, so that they are named
    terms += [term for clause in profile.clauses for term, _ in clause.terms]
    tests = Tests(list(dict.fromkeys(terms)), mail)
    agreement = _agreement(training, config, profile, rules, tests, mail)
    names = {id: folder.name for id, folder in folders.items()}
    mailboxes = {id: mailbox.server_names(folder.ref) for id, folder in folders.items()}
    text = script.write(user.address, profile, rules, names, mailboxes, tests, agreement)
    return Export(text, agreement)


def _sample(ledger: Ledger, mailbox: Mailbox, training: Training) -> list[Seen]:
    """Fetched a folder at a time, since each request to a server costs a round trip."""
    wanted = defaultdict[int, dict[str, str]](dict)  # each folder's identities, by their refs
    for identity in sorted({example.identity for example, _ in training.filed[-_SAMPLE:]}):
        for holder in ledger.folders.holding(identity)[:1]:
            wanted[holder.folder][holder.ref] = identity
    refs = {folder.id: folder.ref for folder in ledger.folders.present()}
    mail = []
    for folder, identities in wanted.items():
        for copy in mailbox.fetch(refs[folder], list(identities)):
            with suppress(Unreadable):
                if isinstance(copy, Fetched):
                    mail.append(Seen(copy.raw, training.taught.texts[identities[copy.ref]]))
    return mail


def _agreement(
    training: Training,
    config: Config,
    profile: Profile,
    rules: list[Rule],
    tests: Tests,
    mail: list[Seen],
) -> str:
    if not mail:
        return "There is no filed mail to compare the script on."
    with_profile = with_mailsort = 0
    for seen in mail:
        folders = []
        for reader in (tests.reader(seen), seen.searchable):
            always, never = ruling(rules, reader)
            folder = always.folder if always else profile.folder(reader, whole_words=False)
            folders.append(INBOX if folder in never else folder)
        verdict = decide(
            training.filter, seen.searchable, thresholds(config), _unread, explain=False
        )
        with_profile += folders[0] == folders[1]
        with_mailsort += folders[0] == verdict.folder_id
    agreement = (
        f"On {len(mail):,} filed messages, matching text as Sieve does, the script agrees with the"
        f" {profile.kind} profile on {with_profile / len(mail):.1%}, and with what mailsort does"
        f" now on {with_mailsort / len(mail):.1%}."
    )
    if tests.untried:
        named = ", ".join(map(str, tests.untried[:_UNTRIED_NAMED]))
        more = len(tests.untried) - _UNTRIED_NAMED
        named += f" or {more:,} other terms" if more > 0 else ""
        agreement += f" None of them has {named}: test those."
    return agreement


def _unread(_: Message) -> None:
    """Sieve cannot tell urgent mail, so the script is compared with verdicts that do not."""
