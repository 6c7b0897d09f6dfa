"""A proposed folder, with the mail that would go there. Ledgers store these."""

import msgspec


class Source(msgspec.Struct, frozen=True):
    """One stream, as the user is shown it."""

    name: str
    mail: tuple[str, ...]  # identities, newest first
    put_away: tuple[str, ...] = ()  # archived or deleted, and so far examples of INBOX


class Proposal(msgspec.Struct, frozen=True):
    folder: str
    sources: tuple[Source, ...]  # the largest first

    @property
    def mail(self) -> list[str]:
        return [identity for source in self.sources for identity in source.mail]

    @property
    def put_away(self) -> list[str]:
        return [identity for source in self.sources for identity in source.put_away]
