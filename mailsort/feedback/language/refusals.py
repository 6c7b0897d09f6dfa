"""The words for each refusal of a command, with the lines that the user may send instead."""

from collections.abc import Mapping
from typing import assert_never

from mailsort import limits
from mailsort.commands import refusals
from mailsort.commands.proposing import NAME_CHARS
from mailsort.commands.refusals import Because, Refusal
from mailsort.feedback.language.spelling import line_of
from mailsort.feedback.language.typed import Mistake
from mailsort.learn.profiles.learning import LEAST_EXAMPLES

_WORDS: dict[Because, str] = {
    Because.NO_SUCH_FOLDER: "That folder is no longer there.",
    Because.NO_SUCH_MESSAGE: "mailsort does not know that message.",
    Because.MESSAGE_IS_FLAGGED: "You have flagged it, or marked it unread after answering.",
    Because.TEXT_IS_GONE: "Its text is not kept. Drag it out of Trash first.",
    Because.MESSAGE_IS_MOVING: "That message is being moved just now. Send this again in another"
    " mail.",
    Because.MESSAGE_IS_GONE: "That message is in none of your folders any more.",
    Because.MESSAGE_HAS_MOVED: "That message has been moved meanwhile, and stays where it is now.",
    Because.NO_PAGE: "The page is not switched on here. It needs [web] in the config.",
    Because.ON_TRIAL: "mailsort is on trial here, and moves nothing. Drag the mail yourself.",
    Because.ONLY_THE_ADMIN_STARTS: "Here, only the admin can switch mailsort on.",
    Because.NO_FEEDBACK_ADDRESS: "That needs a feedback_address in the server's config.",
    Because.TOO_MANY_KEYWORDS: "You may have {keywords:,} keywords and rules.",
    Because.JUNK_IS_NOT_FORWARDED: "Junk is never forwarded: other servers would take this one for"
    " a spammer.",
    Because.INBOX_DOES_NOT_DISCARD: "INBOX cannot discard. Drag unwanted mail to a folder, and"
    " discard that.",
    Because.INBOX_DOES_NOT_PAUSE: "INBOX is where mail stays during a pause. Name another folder.",
    Because.INBOX_IS_NOT_FORBIDDEN: "Mail must be able to stay in INBOX. Say with `always` where it"
    " should go.",
    Because.NOTHING_TO_UNDO: "There is nothing to undo.",
    Because.HISTORY_HAS_MOVED_ON: "Something was taught or undone since that link was made.",
    Because.NO_SUGGESTION: "No suggestion is waiting. Real folders are for your mail client.",
    Because.SUGGESTION_IS_UNEDITED: "Your edit above is not made yet, so the suggestion still"
    " waits.",
    Because.BAD_FOLDER_NAME: 'A new name has 1 to {chars} characters, and none of . \\ * % " :',
}
_OFFERS: dict[Because, list[str]] = {
    Because.NO_SUCH_FOLDER: ["folders"],
    Because.NO_SUCH_MESSAGE: ["recent"],
    Because.ONLY_THE_ADMIN_STARTS: ["status"],
    Because.TOO_MANY_KEYWORDS: ["keywords"],
    Because.INBOX_DOES_NOT_PAUSE: ["pause"],
    Because.HISTORY_HAS_MOVED_ON: ["history"],
    Because.NO_SUGGESTION: ["suggest"],
}


def as_mistake(refusal: Refusal, names: Mapping[int, str]) -> Mistake:
    match refusal:
        case Because():
            why = _WORDS[refusal].format(keywords=limits.KEYWORDS_PER_USER, chars=NAME_CHARS)
            return Mistake(why, *_OFFERS.get(refusal, ()))
        case refusals.NotAnAddress():
            return Mistake(f'"{refusal.address}" is not one mail address.')
        case refusals.ForbiddenDomain():
            allowed = ", ".join(refusal.allowed) or "no domain"
            return Mistake(f"This server forwards to {allowed} only.")
        case refusals.ForwardLoops():
            return Mistake(f"Mail forwarded to {refusal.address} would come straight back.")
        case refusals.NotBlocked(sender, wider):
            why = f"The block is on all of {wider[0].text}." if wider else "It is not blocked."
            return Mistake(f"{sender.text}: {why}", *(f"unblock {one.text}" for one in wider))
        case refusals.InSeveralFolders():
            return Mistake(
                f"That message is in {' and '.join(refusal.folders)}, so mailsort cannot tell what"
                " to move. Drag it yourself."
            )
        case refusals.TooFewExamples(missing):
            return Mistake(
                f"A profile needs {LEAST_EXAMPLES} examples in each of two folders, and INBOX may"
                f" be one. File {missing} more {'message' if missing == 1 else 'messages'} first."
            )
        case refusals.FolderHasAction(folder, action):
            return Mistake(f"{folder} {action.kind}s its mail. Choose another name.")
        case refusals.SpecialName():
            return Mistake(f"{refusal.name} is the name of a special folder. Choose another.")
        case refusals.NothingWaits(code):
            return Mistake(f"Nothing is waiting under {code}. A code works once, and for 7 days.")
        case refusals.Outdated():
            return Mistake(
                "Your folders, mail or filter have changed since that preview, so it would no"
                " longer do what it showed. Nothing has changed. Send the command again.",
                *(f"try {line_of(command, names)}" for command in refusal.commands),
            )
    assert_never(refusal)
