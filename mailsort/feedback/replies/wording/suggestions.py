"""Write the replies to `suggest`: the proposed folders, and what was filed after `confirm`."""

from collections.abc import Sequence

from mailsort.commands import outcomes
from mailsort.commands.outcomes import Proposed
from mailsort.feedback.replies.page import Page, count, faint, link, strong, title
from mailsort.feedback.replies.wording.general import word

_SOURCES_SHOWN = 6


def _total(proposals: Sequence[Proposed]) -> int:
    return sum(proposal.size for proposal in proposals)


def _sources(proposal: Proposed) -> str:
    if [name for name, _ in proposal.sources] == [proposal.folder]:
        return ""
    if len(proposal.sources) == 1:
        return f"From {proposal.sources[0][0]}."
    shown = [f"{name} ({number:,})" for name, number in proposal.sources[:_SOURCES_SHOWN]]
    more = len(proposal.sources) - len(shown)
    return f"From {', '.join(shown)}{f' and {more:,} more' if more else ''}."


@word.register
def _suggestion(outcome: outcomes.Suggestion, page: Page) -> None:
    proposals, among = outcome.proposals, f"the {count(outcome.in_inbox)}"
    if outcome.looked_at < outcome.in_inbox:
        among = f"the newest {count(outcome.looked_at)}"
    if not proposals:
        page.say(
            f"No list, newsletter or notification piles up among {among} in INBOX. To sort other"
            " mail, make a folder and drag a few messages there."
        )
        return
    page.say(
        f"Of {among} in INBOX, ",
        strong(f"{_total(proposals):,} could go in {count(len(proposals), 'folder')}"),
        ". Mail from people, and one-off mail such as a code or a warning, would stay.",
    )
    for proposal in proposals:
        yours = "" if proposal.is_new else ", which you have"
        drop = [] if outcome.is_on_trial else [link("drop", f"drop {proposal.folder}")]
        page.add("message", strong(proposal.folder), faint(f" ({proposal.size:,}){yours}"), *drop)
        for detail in filter(None, [_sources(proposal), *map(title, proposal.samples)]):
            page.add("detail", detail)
    page.add("heading", "Nothing has moved yet")
    if outcome.is_on_trial:
        page.say("mailsort is on trial here, and moves nothing.")
        return
    page.say(
        "Confirm, and it makes these folders, files this mail, and sorts new mail like it."
        " One undo takes it all back."
    )
    page.say(
        "To change a proposal first, reply like this: ",
        strong(f"drop {proposals[-1].folder}"),
        " or ",
        strong(f"rename {proposals[0].folder}: New name"),
    )
    if outcome.looked_at < outcome.in_inbox:
        page.say(faint("Afterwards, suggest again takes up the older mail."))


@word.register
def _edited(outcome: outcomes.SuggestionEdited, page: Page) -> None:
    if outcome.is_superseded:
        page.say("Done.")
        return
    if not outcome.proposals:
        page.say("No proposal is left. Nothing has moved.")
        page.offer("suggest")
        return
    page.say("Nothing has moved yet. These are the proposals now:")
    for proposal in outcome.proposals:
        page.item(strong(proposal.folder), f": {count(proposal.size)}")
    if outcome.code:
        page.ask(outcome.code)


@word.register
def _filled(outcome: outcomes.FoldersFilled, page: Page) -> None:
    if not outcome.is_over:
        page.say(f"mailsort has begun to make the folders, and to file {count(outcome.planned)}.")
        return
    filed = sum(number for _, number in outcome.folders)
    page.say(f"Filed {count(filed)}{', and new mail like them will follow' if filed else ''}:")
    for act, number in outcome.folders:
        if act.state == "done":
            page.item(
                strong(act.name), f": {number:,}", faint(" (new)" if act.kind == "make" else "")
            )
        else:
            page.item(strong(act.name), f": none, since {act.reason}")
    if filed < outcome.planned:
        page.say(f"Left where they are: {count(outcome.planned - filed)}.")
    if filed:
        page.say("If one does not belong there, drag it back. That teaches, too.")


@word.register
def _deleted(outcome: outcomes.FoldersDeleted, page: Page) -> None:
    if gone := [act.name for act in outcome.acts if act.state == "done"]:
        page.say(
            f"Deleted the empty {'folder' if len(gone) == 1 else 'folders'} {', '.join(gone)}."
        )
    for act in outcome.acts:
        if act.state == "refused":
            page.say(f"{act.name} stays, since {act.reason}.")
        elif act.state == "owed":
            page.say(f"{act.name} goes once it is empty.")
