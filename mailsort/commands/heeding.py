"""Tell the user how much a keyword now counts, and whether their mailbox overrules it."""

from mailsort.commands.desk import Desk
from mailsort.commands.language import Command
from mailsort.feedback.replies.page import count, strong
from mailsort.learn.filter import Folder
from mailsort.learn.keywords import Weighed
from mailsort.learn.preferences import Vote
from mailsort.verdict import percent


def show(desk: Desk, command: Command) -> None:
    assert command.folder
    folder, filter_ = command.folder, desk.foresight.training.filter
    offers: list[str] = []
    for keyword in command.keywords:
        vote = filter_.setup.preferences.vote(folder.id, keyword)
        known = next((known for known in filter_.setup.keywords if known.vote == vote), None)
        if filter_.profile:
            clauses = [clause for clause in filter_.profile.clauses if clause.folder == folder.id]
            is_in = any(keyword in dict(clause.terms) for clause in clauses)
            place = f"in your {filter_.profile.kind} profile for {folder.name}"
            standing = f"is {place}." if is_in else f"is not {place}."
            if is_in and filter_.profile.kind != "linear" and vote.weight not in (0, 1):
                standing += " That profile has no weights, so it counts like any other term."
        elif known:
            standing = _weighed(known, folder)
            offers += [f"always {folder.name}: {keyword}"] * known.is_overruled
        else:
            standing = _unweighed(vote, folder)
        desk.page.item(strong(str(keyword)), f" {standing}")
    if command.verb != "remove" and not (command.trial or filter_.profile):
        listed = ", ".join(map(str, command.keywords))
        offers += [f"{verb} {folder.name}: {listed}" for verb in ("more", "less")]
    desk.page.offer(*offers)


def _weighed(known: Weighed, folder: Folder) -> str:
    weight = f"has weight {known.vote.weight:g} of 2 for {folder.name}"
    if not known.outside:
        return f"{weight}, and counts in full."
    evidence = f"you keep {count(known.inside)} with it there, and {known.outside:,} elsewhere"
    if not known.is_overruled:
        return f"{weight}, and {percent(known.trust)} of that counts: {evidence}."
    return (
        f"{weight}, but your mailbox overrules it: {evidence}, so only {percent(known.trust)} of"
        " that counts. An always rule cannot be overruled."
    )


def _unweighed(vote: Vote, folder: Folder) -> str:
    if vote.weight:
        return f"has weight {vote.weight:g} of 2 in picking unfiled mail to teach {folder.name}."
    if not vote.learned:
        return f"no longer counts for {folder.name}."
    share = "half of " if vote.learned < 1 else ""
    return f"counts for {folder.name} by {share}what your mail has taught, and no more."
