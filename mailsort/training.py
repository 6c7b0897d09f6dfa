"""From a ledger to a filter. The same ledger always gives the same filter."""

import hashlib
from functools import cached_property
from math import inf

import msgspec

from mailsort.config import Config
from mailsort.learn import cotraining, keywords
from mailsort.learn.examples import Example, Origin, working_set
from mailsort.learn.filter import Filter, Setup
from mailsort.learn.fit import fit
from mailsort.learn.preferences import ProfileKind, Vote
from mailsort.learn.profiles import learning
from mailsort.learn.profiles.profile import Profile
from mailsort.mail.keyword import Searchable
from mailsort.state import filters
from mailsort.state.ledger import Ledger
from mailsort.state.users import User

_UNFILED_READ = 2000


class Texts(dict[str, Searchable]):
    """A ledger's messages by identity, each read when it is first asked for."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def __missing__(self, identity: str) -> Searchable:
        self[identity] = Searchable(self._ledger.messages.content(identity))
        return self[identity]


class Training:
    """The ledger as it stands now. Whatever `previous` has that still holds is not fitted again."""

    def __init__(
        self, ledger: Ledger, config: Config, previous: Filter | None, texts: Texts | None = None
    ) -> None:
        self._ledger, self._previous = ledger, previous
        self._cotraining = config.learning.keywords == "cotraining"
        self.texts = Texts(ledger) if texts is None else texts
        self.folders = {folder.id: folder for folder in ledger.folders.destinations()}
        self.preferences = ledger.preferences.within(self.folders)
        self._added = [vote for vote in self.preferences.votes if vote.weight]
        labelled = [e for e in ledger.messages.examples() if e.folder in self.folders]
        guessed = self._cotrained(labelled) if self._cotraining and self._added else []
        self.examples = working_set(labelled + guessed)
        self.guessed = set(guessed)
        self._in_use = {example.folder for example in self.examples}
        self.filter = self._filter()

    @cached_property
    def filed(self) -> list[tuple[Example, Searchable]]:
        return [(e, self.texts[e.identity]) for e in self.examples if e not in self.guessed]

    def _filter(self) -> Filter:
        names = {id: folder.name for id, folder in self.folders.items()}
        fingerprint = hashlib.sha256(msgspec.json.encode([names, self.examples])).hexdigest()
        same = self._previous and self._previous.setup.fingerprint == fingerprint
        if self._previous and same:
            model, profile = self._previous.model, self._previous.setup.profile
        else:
            terms = [self._ledger.messages.terms(example.identity) for example in self.examples]
            model, profile = fit(names, self.examples, terms), None
        setup = Setup(
            folders=tuple(self.folders.values()),
            preferences=self.preferences,
            keywords=() if self._cotraining else tuple(map(self._weighed, self._added)),
            profile=self._profile(profile),
            secret=self._ledger.secret,
            revision=_revision(self._ledger, self._cotraining),
            fingerprint=fingerprint,
        )
        return Filter(setup, model)

    def profile(self, kind: ProfileKind) -> Profile:
        """As it would decide, with the user's edits."""
        if self.filter.profile and self.filter.profile.kind == kind:
            return self.filter.profile
        return learning.learn(kind, self.filed).edited(self.filter.edits)

    def since(self, folder: int) -> float:
        """From when on mail filed elsewhere speaks against a folder's keywords."""
        return self.folders[folder].since if folder in self._in_use else inf

    def _weighed(self, vote: Vote) -> keywords.Weighed:
        return keywords.weighed(vote, self.filed, self.since(vote.folder))

    def _profile(self, earlier: Profile | None) -> Profile | None:
        kind = self.preferences.profile
        if not kind or learning.shortage([example for example, _ in self.filed]):
            return None
        if earlier and earlier.kind == kind:
            return earlier
        return learning.learn(kind, self.filed)

    def _cotrained(self, labelled: list[Example]) -> list[Example]:
        taken = {example.identity for example in labelled}
        unfiled = [e for e in self._ledger.messages.in_inbox() if e.identity not in taken]
        texts = [self.texts[entry.identity] for entry in unfiled[:_UNFILED_READ]]
        return [
            Example(
                unfiled[i].arrived, Origin.FOUND, unfiled[i].identity, folder, unfiled[i].sender
            )
            for i, folder in cotraining.label(self._added, texts)
        ]


def _revision(ledger: Ledger, cotrained: bool) -> str:
    """Co-training also reads unfiled mail, which the ledger's revision does not follow."""
    return "" if cotrained else ledger.meta.revision


def publish(ledger: Ledger, config: Config, user: User, fitted: Filter | None = None) -> Filter:
    """Bring the stored filter up to date. It is swapped in whole. `fitted` may save a fit."""
    stored = filters.load_or_set_aside(user)
    revision = _revision(ledger, config.learning.keywords == "cotraining")
    if stored and revision and stored.setup.revision == revision:
        return stored
    filter_ = Training(ledger, config, fitted or stored).filter
    if not stored or filter_.setup != stored.setup:
        filters.save(user, filter_)
    return filter_
