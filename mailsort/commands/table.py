"""Every verb. A new one needs a row here, a handler, and wording for any new outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from mailsort.commands import arguments as takes
from mailsort.commands.change import Change
from mailsort.commands.command import Command
from mailsort.commands.context import Context
from mailsort.commands.families import (
    actions,
    belongs,
    blocking,
    history,
    keywords,
    recent,
    reports,
    settings,
    suggest,
    sweep,
    tidy,
    why,
)
from mailsort.commands.outcomes import Outcome

Handler = Callable[[Context, Command], Sequence[Outcome] | Change]


class Does(Enum):
    REPORT = auto()  # its handler only reads, so it needs no lock
    CHANGE = auto()  # its handler only reads too, and returns a Change to preview, hold or make
    ACT = auto()  # its handler writes, so it cannot be tried


@dataclass(frozen=True)
class Verb:
    usage: str  # starts with the verb
    arguments: takes.Arguments
    does: Does
    handler: Handler | None  # None: run.py itself deals with it
    help: str = ""  # empty where another verb's help covers it
    most_words: int | None = None  # with more after it, the line is prose that starts alike

    @property
    def name(self) -> str:
        return self.usage.partition(" ")[0]


_FEW = 3  # one word is right; a few more get advice
_KINDS = ("prototype", "linear", "rules")

_FOLDER = 5  # words in a folder's name; a longer one goes in quotes

# The five commands that most people need. `help` leads with them.
FIRST = ("recent", "belongs", "always", "why", "undo")

_ROWS = (
    Verb(
        "recent",
        takes.any_folder,
        Does.REPORT,
        recent.recent,
        "See what was moved lately, and put any of it right with one tap.",
        most_words=_FOLDER,
    ),
    Verb(
        "belongs Folder: words of the subject",
        takes.folder_and_subject,
        Does.CHANGE,
        belongs.belongs,
        "Move that message there, and learn from it. Or forward it with belongs Folder.",
    ),
    Verb(
        'add Folder: word, "a phrase", from:someone@example.net',
        takes.keywords_with_any_weights,
        Does.CHANGE,
        keywords.add,
        "Mail with these keywords leans to that folder. Also subject:, to:, list: and any header.",
    ),
    Verb(
        "weight Folder: word = 1.5",
        takes.keywords_with_weights,
        Does.CHANGE,
        keywords.add,
        'Set how much it counts: from 0 to 2, or from "a bit" to "a lot".',
    ),
    Verb(
        "more Folder: word",
        takes.keywords,
        Does.CHANGE,
        keywords.more,
        "One step up. less is one step down.",
    ),
    Verb("less Folder: word", takes.keywords, Does.CHANGE, keywords.less),
    Verb(
        "remove Folder: word",
        takes.keywords,
        Does.CHANGE,
        keywords.remove,
        "It no longer counts for that folder, whether learned, added or in a rule.",
    ),
    Verb(
        "always Folder: from:someone@example.net",
        takes.rule,
        Does.CHANGE,
        belongs.always,
        "A hard rule; never is its opposite. Or forward a message with always Folder.",
    ),
    Verb("never Folder: word", takes.rule, Does.CHANGE, belongs.never),
    Verb(
        "block someone@example.net",
        takes.senders,
        Does.CHANGE,
        blocking.block,
        "Mail from that address or domain goes to Junk. unblock ends it.",
    ),
    Verb("unblock someone@example.net", takes.senders, Does.CHANGE, blocking.unblock),
    Verb(
        "try add Folder: word",
        takes.anything,
        Does.REPORT,
        None,
        "See what any change would do, without making it.",
    ),
    Verb(
        "undo",
        takes.steps,
        Does.CHANGE,
        history.undo,
        "Take back the last drag or command. history lists them.",
        most_words=_FEW,
    ),
    Verb("history", takes.steps, Does.REPORT, history.listing, most_words=_FEW),
    Verb("confirm CODE", takes.code, Does.ACT, None, most_words=_FEW),
    Verb("cancel CODE", takes.code, Does.ACT, None, most_words=1),
    Verb(
        "why words of the subject",
        takes.subject_after_any_folder,
        Does.REPORT,
        why.why,
        "Explain a message. You can also forward it with why. forget unlearns it.",
    ),
    Verb("forget words of the subject", takes.subject, Does.CHANGE, history.forget),
    Verb(
        "keywords Folder",
        takes.any_folder,
        Does.REPORT,
        reports.keywords,
        "List what counts for a folder. folders and status give an overview.",
    ),
    Verb("folders", takes.nothing, Does.REPORT, reports.folders, most_words=_FEW),
    Verb("status", takes.nothing, Does.REPORT, reports.status, most_words=_FEW),
    Verb("help", takes.anything, Does.REPORT, reports.help_, most_words=_FEW),
    Verb(
        "sweep",
        takes.any_folder,
        Does.CHANGE,
        sweep.sweep,
        "File what is in INBOX now, after a preview. sweep Folder fills only that one.",
        most_words=_FOLDER,
    ),
    Verb(
        "tidy after 2 days",
        takes.delay,
        Does.CHANGE,
        tidy.setting,
        "File mail that you have read and left in INBOX, unless it is flagged. tidy off ends it.",
        most_words=_FOLDER,
    ),
    Verb(
        "caution high",
        takes.choice("low", "normal", "high"),
        Does.CHANGE,
        settings.caution,
        "Move less mail, and make fewer mistakes. Also low and normal.",
        most_words=1,
    ),
    Verb(
        "suggest",
        suggest.takes_nothing_or_an_edit,
        Does.CHANGE,
        suggest.suggest,
        "Propose folders for what piles up in INBOX. drop and rename edit the proposals.",
    ),
    Verb("drop Proposal", suggest.takes_names, Does.ACT, suggest.drop),
    Verb("rename Proposal: New name", suggest.takes_names, Does.ACT, suggest.rename),
    Verb(
        "forward Folder: me@example.com",
        takes.folder_and_address,
        Does.CHANGE,
        actions.forward,
        "Also send that folder's new mail on.",
    ),
    Verb(
        "discard Folder",
        takes.folder,
        Does.CHANGE,
        actions.discard,
        "Put that folder's new mail in Trash. keep ends either.",
    ),
    Verb("keep Folder", takes.folder, Does.CHANGE, actions.keep),
    Verb(
        "junk on",
        takes.choice("on", "off"),
        Does.CHANGE,
        settings.junk,
        "With no spam filter: let mailsort file whatever looks like your Junk. junk off ends it.",
        most_words=1,
    ),
    Verb(
        "profile prototype",
        takes.choice("", *_KINDS),
        Does.REPORT,
        reports.profile,
        "Read your filter as a short prototype, linear model or rules.",
        most_words=_FEW,
    ),
    Verb(
        "use prototype",
        takes.choice(*_KINDS, "default"),
        Does.CHANGE,
        settings.use,
        "Let that profile decide. use default goes back.",
        most_words=_FEW,
    ),
    Verb(
        "digest weekly",
        takes.choice("daily", "weekly", "off", "now"),
        Does.CHANGE,
        settings.digest,
        "Get a summary daily, weekly or now, or switch it off.",
        most_words=_FEW,
    ),
    Verb(
        "pause",
        takes.any_folder,
        Does.CHANGE,
        settings.pause,
        "Leave all new mail in INBOX until you send resume. pause Folder leaves only its mail.",
        most_words=_FOLDER,
    ),
    Verb("resume", takes.any_folder, Does.CHANGE, settings.resume, most_words=_FOLDER),
    Verb(
        "start",
        takes.nothing,
        Does.CHANGE,
        settings.start,
        "End your trial and have your mail sorted, if the admin allows that.",
        most_words=0,
    ),
    Verb(
        "new address",
        takes.choice("address"),
        Does.ACT,
        settings.new_address,
        "Replace your secret address for commands.",
    ),
)

VERBS = {verb.name: verb for verb in _ROWS}
