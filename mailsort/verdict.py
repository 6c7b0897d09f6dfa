"""A verdict: what is done with one message for one user, and why. Ledgers store these."""

from typing import Literal

import msgspec

Basis = Literal[
    "model", "keyword", "drags", "rule", "profile", "kind", "suggested",  # why it moves
    "unsure", "strange", "corrected", "never", "gone", "paused", "trial", "unsorted",  # why not
    "spam", "forged", "junk", "urgent", "new", "answer", "correspondent", "untried", "untouched",
]  # fmt: skip

IMPORTANCE = ("very low", "low", "medium", "high", "very high")

_BASES: dict[Basis, str] = {
    "model": "It is like the mail that you keep in {best}.",
    "keyword": "It has keywords that you added for {best}.",
    "drags": "You dragged the last messages like it to {best}.",
    "rule": "Your rule says so: {detail}.",
    "profile": "Your {detail} profile decided.",
    "kind": "It is its sender's first mail, and you keep other firms' {detail} in {best}.",
    "suggested": "You confirmed the suggestion to file it in {best}.",
    "unsure": "The best guess was {best}, but mailsort was not sure enough.",
    "strange": "It is unlike any mail that you have filed.",
    "corrected": "It looks like {best}, but you dragged a message like it out of there.",
    "never": "It looks like {best}, but your rule forbids that: {detail}.",
    "spam": "It looks like {best}, but the server marked it as spam.",
    "forged": "It looks like {best}, but it failed DMARC, so its sender may be forged.",
    "junk": "It looks like {best}, but that is left to the server's spam filter.",
    "urgent": "It looks like {best}, but it seems urgent: perhaps {detail}.",
    "new": "It looks like {best}, but it says something that the mail like it there does not.",
    "answer": "It looks like {best}, but it answers mail that you wrote.",
    "correspondent": "It looks like {best}, but you write to its sender.",
    "untried": "It has your keyword {detail}, but one word is too little until {best} holds mail"
    " with it.",
    "gone": "It looks like {best}, but that folder is no longer there.",
    "paused": "Sorting is paused. It would have gone to {detail}.",
    "trial": "mailsort is on trial, and moves nothing. It would have gone to {detail}.",
    "untouched": "mailsort is not switched on for this mailbox.",
    "unsorted": "It was not sorted: {detail}.",
}
_IN_THE_PAST: dict[Basis, str] = {
    "rule": "Your rule said so: {detail}.",
    "never": "It looked like {best}, but your rule forbade that: {detail}.",
    "gone": "It looked like {best}, but that folder was not there.",
    "paused": "Sorting was paused. It would have gone to {detail}.",
    "trial": "It came during the trial, when nothing was moved. It would have gone to {detail}.",
}
_NEW_FOR_ITS_SENDER = (
    "It looks like {best}, but it is unlike the mail from this sender that you keep there."
)
_NEEDS = {
    "code": "a code or a link to sign in",
    "security": "a security alert",
    "payment": "trouble with a payment",
    "cancellation": "a cancellation or a change of plan",
    "recall": "a recall or a safety warning",
    "emergency": "someone needs you",
}
_KINDS = {"travel": "travel mail", "social": "social notices"}
_NOT_YET_FOLLOWED = "You dragged a message like it out of INBOX, but mailsort is not yet sure."


class Reason(msgspec.Struct, frozen=True, omit_defaults=True):
    term: str
    weight: float
    inside: int = 0  # how many examples have the term in the folder,
    everywhere: int = 0  # and in all


def importance(reason: Reason, among: tuple[Reason, ...]) -> int:
    """An index into IMPORTANCE: how a reason compares with the strongest."""
    strongest = max(abs(other.weight) for other in among)
    return min(int(len(IMPORTANCE) * abs(reason.weight) / strongest), len(IMPORTANCE) - 1)


class Meaning(msgspec.Struct, frozen=True, array_like=True):
    """What the language model makes of a message. Its labels are those of meaning/examples."""

    urgency: float  # from 0 to 1
    need: str  # what it is about, if it is urgent
    kind: str  # what it is, if not
    sureness: float  # of that kind


class Verdict(msgspec.Struct, frozen=True, omit_defaults=True):
    basis: Basis = msgspec.field(name="ground")  # as it is stored, and as the log has it
    detail: str = ""
    action: Literal["file", "forward", "discard"] = "file"
    folder: str = "INBOX"  # a discarded message's folder is the one that discards
    folder_id: int = 1
    best: str = "INBOX"
    confidence: float = 0.0
    runner_up: str = ""
    reasons: tuple[Reason, ...] = ()
    rest: tuple[Reason, ...] = ()  # the sums of all else that speaks for the best folder
    forward_to: str = ""
    drag: str = ""  # the identity of the dragged message that a drag rule rests on
    would_id: int = 0  # in a trial, the folder that it would have gone to
    guesses: tuple[str, ...] = ()  # the folders that are worth a button, the likeliest first
    meaning: Meaning | None = None  # if the language model was asked

    @property
    def moves(self) -> bool:
        """Whether anything is done but to leave the message in INBOX."""
        return self.folder != "INBOX" or self.action != "file"

    @property
    def explanation(self) -> str:
        if self.basis == "corrected" and self.best == "INBOX":
            return _NOT_YET_FOLLOWED
        if self.basis == "new" and self.detail:  # the sender, if the folder has their mail
            return _NEW_FOR_ITS_SENDER.format(best=self.best)
        in_words = {"urgent": _NEEDS, "kind": _KINDS}.get(self.basis, {})
        detail = in_words.get(self.detail, self.detail)
        return _BASES[self.basis].format(best=self.best, detail=detail)

    @property
    def past_explanation(self) -> str:
        """For when the trial, pause, rule or loss of a folder that it rests on has ended."""
        return _IN_THE_PAST[self.basis].format(best=self.best, detail=self.detail)

    def in_inbox(self, basis: Basis, detail: str = "") -> "Verdict":
        """The same findings, but the message stays in INBOX and nothing more is done with it."""
        return Verdict(
            basis,
            detail,
            best=self.best,
            confidence=self.confidence,
            runner_up=self.runner_up,
            reasons=self.reasons,
            rest=self.rest,
            drag=self.drag,
            guesses=self.guesses,
            meaning=self.meaning,
        )


def percent(confidence: float) -> str:
    """Rounded down, so that only a rule is ever 100% sure."""
    return f"{int(confidence * 100 + 1e-9)}%"


class Envelope(msgspec.Struct, frozen=True):
    hook: str
    queue_id: str = "-"
    sender: str | None = None  # "" is the null sender of a bounce; None is not known
    recipient: str = ""  # the address by which it reaches this user, and never anyone else's


class Placement(msgspec.Struct, frozen=True):
    """What a hook is to do with the message."""

    verdict: Verdict
    step: Literal["file", "trash", "drop"] = "file"
    folder: str = "INBOX"  # where it is stored, which for a discard is Trash
    ref: str = ""  # the mailbox's reference to that folder
    server_names: tuple[str, ...] = ("INBOX",)  # what Sieve calls it
    ticket: str = ""  # under which it waits for Sieve, if one has been issued

    @property
    def is_untouched(self) -> bool:
        """Whether the message is delivered as if there were no mailsort, and gets no header."""
        return self.verdict.basis == "untouched"

    @property
    def is_handed_over(self) -> bool:
        """Whether the hook gives mailsort the whole message, as the sign that it was delivered."""
        return self.step == "drop" or self.verdict.action == "forward"


class VerdictRecord(msgspec.Struct, frozen=True):
    identity: str
    time: float
    subject: str
    sender: str
    verdict: Verdict
    sender_name: str = ""


def log_line(user: str, envelope: Envelope, verdict: Verdict) -> str:
    """One line a verdict, with nothing from the message's text."""
    return (
        f"{envelope.queue_id}: hook={envelope.hook} user={user} action={verdict.action}"
        f" folder={verdict.folder!r} best={verdict.best!r} confidence={verdict.confidence:.2f}"
        f" ground={verdict.basis}"
    )
