"""Train a user's filter from the examples, keywords and rules in their ledger, and store it.

The same input always gives the same filter.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Self

import msgspec

from mailsort.config import Config
from mailsort.errors import NoLanguageModel
from mailsort.learn import cotraining, keywords, reading
from mailsort.learn.examples import Example, Origin, working_set
from mailsort.learn.filter import Filter, Folder, Read, Setup
from mailsort.learn.fit import fit
from mailsort.learn.preferences import Preferences, ProfileKind, Vote
from mailsort.learn.profiles import learning
from mailsort.learn.profiles.profile import Profile
from mailsort.mail.keyword import Keyword, Searchable
from mailsort.mail.message import Message
from mailsort.mail.words import words
from mailsort.meaning import model, weights
from mailsort.meaning.kept import Meanings
from mailsort.state import filters
from mailsort.state.accounts import User
from mailsort.state.ledger import Ledger
from mailsort.state.ledger.messages import Memory, Messages
from mailsort.verdict import Meaning

_UNFILED_READ = 2000  # by co-training; more would slow each command down


class Texts(dict[str, Searchable]):
    """A ledger's messages by identity, each read when it is first asked for."""

    def __init__(self, messages: Messages) -> None:
        self.messages = messages

    def __missing__(self, identity: str) -> Searchable:
        text = Searchable(self.messages.content(identity))
        if not text.message.is_dropped:  # its text may come, as out of Trash
            self[identity] = text
        return text


@dataclass(frozen=True)
class Taught:
    """All in a ledger that a filter is made from, as a value that a preview can vary."""

    folders: dict[int, Folder]  # the destinations
    preferences: Preferences
    doubted: frozenset[int]  # folders whose actions are switched off
    examples: list[Example]
    texts: Texts
    meanings: dict[str, Meaning]  # of the mail that the language model has read
    sent: bytes
    secret: str
    mailbox: str
    revision: str
    labels_revision: str | None  # None if the examples are not the ledger's

    @classmethod
    def read(
        cls, ledger: Ledger, texts: Texts | None = None, earlier: Self | None = None
    ) -> "Taught":
        """It shares the examples of `earlier`, from the same ledger, if those still hold."""
        labels_revision = ledger.meta.labels_revision
        same = earlier if earlier and earlier.labels_revision == labels_revision else None
        return cls(
            folders={folder.id: folder for folder in ledger.folders.destinations()},
            preferences=ledger.preferences,
            doubted=_doubted(ledger),
            examples=same.examples if same else ledger.messages.examples(),
            texts=Texts(ledger.messages) if texts is None else texts,
            meanings=ledger.meanings.all(),
            sent=ledger.sent.hashes(),
            secret=ledger.secret,
            mailbox=ledger.mailbox_mark,
            revision=ledger.meta.revision,
            labels_revision=labels_revision,
        )

    def with_settings_of(self, ledger: Ledger) -> "Taught | None":
        """The same examples, so that no fit is needed. None if the folders are others now."""
        if self.folders != {folder.id: folder for folder in ledger.folders.destinations()}:
            return None
        return replace(self, preferences=ledger.preferences, doubted=_doubted(ledger))

    def decided_by(self, kind: ProfileKind) -> "Taught":
        return replace(self, preferences=msgspec.structs.replace(self.preferences, profile=kind))

    def remembering(self, memories: Mapping[str, Memory]) -> "Taught":
        if not memories:
            return self
        examples = [example for example in self.examples if example.identity not in memories]
        for identity, memory in memories.items():
            examples += self.texts.messages.as_examples(identity, memory)
        return replace(self, examples=examples, labels_revision=None)

    @property
    def labelled(self) -> list[Example]:
        """The examples of folders that are still destinations."""
        return [example for example in self.examples if example.folder in self.folders]

    def message(self, identity: str) -> Message:
        return self.texts[identity].message

    @property
    def in_force(self) -> Preferences:
        preferences = self.preferences.within(self.folders)
        actions = tuple(a for a in preferences.actions if a.folder not in self.doubted)
        return msgspec.structs.replace(preferences, actions=actions)


def _doubted(ledger: Ledger) -> frozenset[int]:
    return frozenset(known.folder.id for known in ledger.folders.known() if known.doubt)


@dataclass(frozen=True)
class Training:
    """A filter, beside what it was fitted on."""

    filter: Filter
    taught: Taught
    examples: list[Example]  # in the model's order
    guessed: frozenset[Example]  # by co-training
    profiles: dict[ProfileKind, Profile] = field(default_factory=dict)  # as they are asked for
    counted: dict[Keyword, Counter[int]] = field(default_factory=dict)  # likewise

    @cached_property
    def own(self) -> list[Example]:
        return [example for example in self.examples if example not in self.guessed]

    @cached_property
    def filed(self) -> list[tuple[Example, Searchable]]:
        """The user's own examples whose text is kept."""
        with_texts = [(example, self.taught.texts[example.identity]) for example in self.own]
        return [pair for pair in with_texts if not pair[1].message.is_dropped]

    def holders(self, terms: set[Keyword]) -> dict[Keyword, Counter[int]]:
        """How many of each folder's examples have each term."""
        by_first_word = defaultdict(list)
        for term in terms - self.counted.keys():
            self.counted[term] = Counter()
            by_first_word["" if term.field else term.text.partition(" ")[0]].append(term)
        for example, text in self.filed if by_first_word else ():
            has = f"{words(text.message.subject)} {text.message.body}".split()
            for word in by_first_word.keys() & {"", *has}:
                for term in filter(text.has, by_first_word[word]):
                    self.counted[term][example.folder] += 1
        return {term: self.counted[term] for term in terms}

    def since(self, folder: int) -> float:
        """From when on mail filed elsewhere speaks against a folder's keywords."""
        is_in_use = self.filter.model.sizes[self.filter.position[folder]]
        return self.taught.folders[folder].since if is_in_use else inf

    def learn_profile(self, kind: ProfileKind) -> Profile:
        """As it would decide, with the user's edits."""
        return self.unedited(kind).edited(self.filter.edits)

    def unedited(self, kind: ProfileKind) -> Profile:
        if kind not in self.profiles:
            self.profiles[kind] = learning.learn(kind, self.filed)
        return self.profiles[kind]


def train(taught: Taught, config: Config, previous: Filter | None) -> Training:
    """Whatever `previous` has that still holds is not fitted again."""
    preferences, is_cotrained = taught.in_force, config.learning.keywords == "cotraining"
    added = [vote for vote in preferences.votes if vote.weight]
    labelled = taught.labelled
    guessed = _cotrained(taught, added, labelled) if is_cotrained and added else []
    examples = working_set(labelled + guessed)

    names = {id: folder.name for id, folder in taught.folders.items()}
    fingerprint = hashlib.sha256(msgspec.json.encode([names, examples])).hexdigest()
    if previous and previous.setup.fingerprint == fingerprint:
        fitted, profile = previous.model, previous.setup.profile
    else:
        terms = [taught.texts.messages.terms(example.identity) for example in examples]
        fitted, profile = fit(names, examples, terms), None
    setup = Setup((), read=_read(taught, examples, config), fingerprint=fingerprint)
    profiles = {profile.kind: profile} if profile else {}
    return _set_up(
        Training(Filter(setup, fitted), taught, examples, frozenset(guessed), profiles), config
    )


def vary(earlier: Training, taught: Taught, config: Config) -> Training:
    """The same as `train`, and quick where only keywords, rules or settings differ."""
    old = earlier.taught
    is_alike = old.examples is taught.examples and old.folders == taught.folders
    if not is_alike or config.learning.keywords == "cotraining":
        return train(taught, config, earlier.filter)
    if (old.meanings, old.in_force.actions) != (taught.meanings, taught.in_force.actions):
        earlier = _read_again(earlier, taught, config)
    return _set_up(replace(earlier, taught=taught), config)


def _read_again(earlier: Training, taught: Taught, config: Config) -> Training:
    read = _read(taught, earlier.examples, config)
    setup = msgspec.structs.replace(earlier.filter.setup, read=read)
    return replace(earlier, filter=replace(earlier.filter, setup=setup), taught=taught)


def _set_up(fitted: Training, config: Config) -> Training:
    """Give a fitted model what the user has said."""
    taught, preferences = fitted.taught, fitted.taught.in_force
    setup = msgspec.structs.replace(
        fitted.filter.setup,
        folders=tuple(taught.folders.values()),
        preferences=preferences,
        sent=taught.sent,
        secret=taught.secret,
        mailbox=taught.mailbox,
        learns_junk=_learns_junk(config, taught, preferences),
        revision=_revision(taught.revision, config),
    )
    plain = replace(fitted, filter=Filter(setup, fitted.filter.model))
    known, weighed = {one.vote: one for one in setup.keywords}, []
    for vote in preferences.votes if config.learning.keywords == "weighed" else ():
        if vote.weight:
            since = plain.since(vote.folder)
            weighed.append(known.get(vote) or keywords.weighed(vote, plain.filed, since))
    kind = preferences.profile
    has_profile = kind and not learning.shortage([example for example, _ in plain.filed])
    profile = plain.unedited(kind) if kind and has_profile else None
    setup = msgspec.structs.replace(setup, keywords=tuple(weighed), profile=profile)
    return replace(plain, filter=Filter(setup, plain.filter.model))


def is_published(ledger: Ledger, config: Config, stored: Filter | None) -> bool:
    revision = _revision(ledger.meta.revision, config)
    return bool(stored and revision and stored.setup.revision == revision)


def publish(ledger: Ledger, config: Config, user: User, earlier: Training | None = None) -> Filter:
    """Bring the stored filter up to date. It is swapped in whole. `earlier` may save a fit."""
    stored = filters.load_or_set_aside(user)
    if stored and is_published(ledger, config, stored):
        return stored
    if earlier:
        training = vary(earlier, Taught.read(ledger, earlier.taught.texts, earlier.taught), config)
    else:
        training = train(Taught.read(ledger), config, stored)
    filter_ = _with_a_sample_read(ledger, config, training).filter
    if not stored or filter_.setup != stored.setup:
        filters.save(user, filter_)
    return filter_


def _with_a_sample_read(ledger: Ledger, config: Config, training: Training) -> Training:
    taught = training.taught
    if not (language_model := model.of(config)):
        return training
    meanings = Meanings(language_model.read, taught.meanings)
    with suppress(NoLanguageModel):
        for message in reading.sample(training.own, taught.message, taught.in_force):
            meanings.read(message)
    if not meanings.fresh:
        return training
    with ledger.transaction():
        ledger.meanings.add(meanings.fresh)
    return _read_again(training, replace(taught, meanings=meanings.kept), config)


def _read(taught: Taught, examples: list[Example], config: Config) -> Read:
    if not model.of(config):
        return Read()
    folders = list(taught.folders.values())
    return reading.summed_up(examples, taught.meanings, taught.message, folders, taught.in_force)


def _learns_junk(config: Config, taught: Taught, preferences: Preferences) -> bool:
    if any(taught.folders[action.folder].kind == "junk" for action in preferences.actions):
        return True
    return config.learning.junk if preferences.junk is None else preferences.junk


def _cotrained(taught: Taught, added: list[Vote], labelled: list[Example]) -> list[Example]:
    taken = {example.identity for example in labelled}
    in_inbox = taught.texts.messages.in_inbox()
    unfiled = [message for message in in_inbox if message.identity not in taken][:_UNFILED_READ]
    guessed = []
    for index, folder in cotraining.label(added, [taught.texts[m.identity] for m in unfiled]):
        message = unfiled[index]
        guessed.append(
            Example(message.arrived, Origin.FOUND, message.identity, folder, message.sender)
        )
    return guessed


def _revision(of_ledger: str, config: Config) -> str:
    """Empty with co-training, which also reads unfiled mail that the ledger's does not follow."""
    if config.learning.keywords == "cotraining":
        return ""
    language_model = model.of(config)
    reads = language_model and language_model.is_there and weights.version()
    return f"{of_ledger} junk={config.learning.junk} reads={reads}"
