"""Build the commands that name a message, such as `why` and `belongs`.

Where several messages match, one is chosen or the user is asked which.
"""

from mailsort.commands.command import Belongs, Forget, MakeRule, Why, WhyUnseen
from mailsort.commands.families import fixes
from mailsort.commands.families.finding import match, matching
from mailsort.commands.outcomes import Named
from mailsort.feedback.language import finding, folder_names
from mailsort.feedback.language.asking import Asking
from mailsort.feedback.language.outcomes import AlsoFound, Others
from mailsort.feedback.language.typed import Mistake, Typed
from mailsort.learn.examples import INBOX
from mailsort.learn.filter import Folder
from mailsort.learn.preferences import Rule
from mailsort.mail.keyword import Keyword
from mailsort.state.ledger import Ledger

_ALSO_LISTED = 5


class Ambiguous(Mistake):
    def __init__(self, among: Others) -> None:
        super().__init__("Several messages fit. Say which one you mean.")
        self.among = among


def why(asking: Asking, typed: Typed) -> tuple[Why | WhyUnseen, AlsoFound | None]:
    """A message that was forwarded whole can be judged though it is not in the mailbox."""
    context, folders = asking.context, asking.context.ledger.folders
    found = finding.candidates(asking, typed)
    has_words = not (asking.about or typed.text.startswith("#"))
    fitting = matching(context, typed.text) if has_words else []
    fitting = [one for one in fitting if _can_be_explained(context.ledger, one.identity)]
    if not (found := list({one.identity: one for one in (*found, *fitting)}.values())):
        if asking.about and asking.about.sender:
            return WhyUnseen(asking.about), None
        name, colon, rest = typed.text.partition(":")
        if colon and folder_names.close_to(name, folders.present()):
            folder_names.one(name, folders.present(), f"why {{}}:{rest}")  # offers its spelling
        raise finding.not_found(typed)
    first, *older = found
    folder = typed.folder
    if not folder and finding.asks_why_not(typed.text):
        _, folder = finding.place_in(typed.text, folders.destinations())
    listed = [match(context, one) for one in older[:_ALSO_LISTED]]
    others = AlsoFound(len(older), listed, typed.text if fitting else "") if older else None
    return Why(first.identity, folder.id if folder else 0), others


def belongs(asking: Asking, typed: Typed) -> tuple[Belongs, Others | None]:
    assert typed.folder
    if not (found := finding.candidates(asking, typed)):
        raise finding.not_found(typed)
    message, *rest = _likeliest(asking.context.ledger, found, typed.folder)
    verb = f"belongs {typed.folder.name}:"
    if any((one.subject, one.sender) != (message.subject, message.sender) for one in rest):
        raise Ambiguous(Others(verb, [message, *rest]))
    others = Others(verb, rest, are_older=True) if rest else None
    return Belongs(typed.folder.id, message.identity), others


def forget(asking: Asking, typed: Typed) -> Forget:
    messages = asking.context.ledger.messages
    found = [one for one in finding.candidates(asking, typed) if messages.has_text(one.identity)]
    if not found:
        raise finding.not_found(typed)
    if len(found) > 1:
        raise Ambiguous(Others("forget", found))
    return Forget(found[0].identity)


def rule(asking: Asking, typed: Typed) -> MakeRule:
    """With a message, the rule is for its sender unless it says more."""
    keywords, message = typed.keywords, None
    if not keywords:
        sender, message = sender_of(asking, typed)
        keywords = (sender,)
    elif typed.text:
        message = next(iter(finding.candidates(asking, typed)), None)
    made = Rule(typed.folder_id, typed.verb == "always", keywords)
    return MakeRule(made, message.identity if message and made.always else "")


def sender_of(asking: Asking, typed: Typed) -> tuple[Keyword, Named | None]:
    """Of the message that was forwarded or named, and that message if mailsort knows it."""
    about, named = asking.about, typed.line.partition(":")[0]
    advice = f"Name the sender, like this: {named}{':' if typed.folder else ''} from:ADDRESS"
    if not (about or typed.text):
        raise Mistake(f"No message was forwarded with this. {advice}")
    found = finding.candidates(asking, typed)
    senders = {one.sender for one in found} or {about.sender if about else ""}
    if len(senders) > 1:
        raise Mistake(f"Several senders have written with that subject. {advice}")
    if not (sender := fixes.from_sender(senders.pop())):
        raise Mistake(f"mailsort cannot tell who sent that message. {advice}")
    return sender, next(iter(found), None)


def _can_be_explained(ledger: Ledger, identity: str) -> bool:
    """Of mail that was deleted long ago, only the sender is kept."""
    return ledger.messages.has_text(identity) or bool(ledger.verdicts.about(identity))


def _likeliest(ledger: Ledger, found: list[Named], folder: Folder) -> list[Named]:
    """A message that is not there yet is meant, and above all one that mailsort has moved."""
    if len(found) == 1:
        return found
    lying = [(one, fixes.places(ledger, one.identity)) for one in found]
    movable = [one for one, places in lying if fixes.can_move(places) and folder not in places]

    def is_misfiled(identity: str) -> bool:
        verdicts = [recorded.record.verdict for recorded in ledger.verdicts.about(identity)]
        verdicts += [act.verdict for act in ledger.journal.about(identity) if act.verdict]
        was_moved = any(verdict.folder_id != INBOX for verdict in verdicts)
        return was_moved and not ledger.messages.known(identity).placed

    return [one for one in movable if is_misfiled(one.identity)] or movable or found
