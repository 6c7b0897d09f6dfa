"""A user's profile and rules as a standalone Sieve script."""

from contextlib import suppress
from dataclasses import dataclass

from mailsort.config import Config
from mailsort.errors import Problem
from mailsort.export import script
from mailsort.export.matching import Seen, Tests
from mailsort.learn.decide import decide, ruling
from mailsort.learn.examples import INBOX
from mailsort.learn.preferences import Rule
from mailsort.learn.profiles import learning
from mailsort.learn.profiles.profile import Profile
from mailsort.mail.mime import Unreadable
from mailsort.mailbox.maildir import places
from mailsort.mailbox.maildir import reading as maildir
from mailsort.sorter import thresholds
from mailsort.state.ledger import Ledger
from mailsort.state.users import User
from mailsort.sync.copies import copies
from mailsort.training import Training, publish

_SAMPLE = 2000


@dataclass(frozen=True)
class Export:
    script: str
    agreement: str


def export(ledger: Ledger, config: Config, user: User) -> Export:
    training = Training(ledger, config, publish(ledger, config, user))
    rules = list(training.preferences.rules)
    if short := learning.shortage([example for example, _ in training.filed]):
        if not rules:
            raise Problem(
                f"{user.address} must file {short} more messages before there is a profile."
            )
        profile = Profile("rules", ())
    else:
        profile = training.profile(training.preferences.profile or "prototype")
    mail = _sample(ledger, user, training)
    terms = {term for clause in profile.clauses for term, _ in clause.terms}
    tests = Tests(terms | {term for rule in rules for term in rule.keywords}, mail)
    agreement = _agreement(training, config, profile, rules, tests, mail)
    names = {id: folder.name for id, folder in training.folders.items()}
    mailboxes = {id: places.mailboxes(user, folder.path) for id, folder in training.folders.items()}
    text = script.write(user.address, profile, rules, names, mailboxes, tests, agreement)
    return Export(text, agreement)


def _sample(ledger: Ledger, user: User, training: Training) -> list[Seen]:
    newest = {example.identity for example, _ in training.filed[-_SAMPLE:]}
    mail = {}
    for copy in copies(ledger, user, newest):
        with suppress(OSError, Unreadable):
            mail[copy.identity] = Seen(maildir.read(copy.entry.path), training.texts[copy.identity])
    return [mail[identity] for identity in sorted(mail)]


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
            folder = always.folder if always else profile.folder(reader)
            folders.append(INBOX if folder in never else folder)
        verdict = decide(training.filter, seen.searchable, thresholds(config), explain=False)
        with_profile += folders[0] == folders[1]
        with_mailsort += folders[0] == verdict.folder_id
    return (
        f"On {len(mail):,} filed messages, matching text as Sieve does, the script agrees with the"
        f" {profile.kind} profile on {with_profile / len(mail):.1%}, and with what mailsort does"
        f" now on {with_mailsort / len(mail):.1%}."
    ) + f" No filed mail has {', '.join(map(str, tests.untried))}: test those." * bool(
        tests.untried
    )
