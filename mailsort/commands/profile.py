"""`profile`: a filter that the user can read, beside how well it does on their own mail."""

from typing import cast

from mailsort.commands.changes import require_enough_for_a_profile
from mailsort.commands.desk import Desk
from mailsort.commands.language import Command
from mailsort.feedback.replies import profiles
from mailsort.feedback.replies.page import count, strong
from mailsort.learn.preferences import ProfileKind
from mailsort.verdict import percent


def show(desk: Desk, command: Command) -> None:
    require_enough_for_a_profile(desk)
    foresight, page = desk.foresight, desk.page
    training, in_use = foresight.training, foresight.training.filter.profile
    kind = cast(ProfileKind, command.text) or (in_use.kind if in_use else "prototype")
    profile = training.profile(kind)
    profiles.show(page, profile, desk.names, training.preferences)
    page.add("heading", "How well it does")
    if held := foresight.held_back:
        right = sum(profile.folder(desk.texts[e.identity]) == e.folder for e in held)
        model_right = sum(foresight.model_guess(e.identity) == e.folder for e in held)
        page.say(
            f"On {count(len(held))} of yours that it did not learn from, the right folder is named"
        )
        page.item("by this profile: ", strong(percent(right / len(held))))
        page.item("by the default model: ", strong(percent(model_right / len(held))))
    else:
        page.say("It has learned from all of your mail, so none is left to test it on.")
    page.say(
        "Deciding now: ",
        strong(f"your {in_use.kind} profile" if in_use else "the default model"),
        ".",
    )
    others = [f"profile {other}" for other in ("prototype", "linear", "rules") if other != kind]
    page.offer("use default" if in_use and in_use.kind == kind else f"use {kind}", *others)
