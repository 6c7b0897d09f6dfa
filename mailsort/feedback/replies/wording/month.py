"""Write the summary of how the filter would have sorted the user's last month of mail."""

from mailsort.commands.outcomes import LastMonth
from mailsort.feedback.replies.page import Page, count, faint, strong

_FOLDERS_SHOWN = 5


def word_month(month: LastMonth, page: Page, names_sweep: bool = True) -> None:
    if not month.tried:
        return
    which = "" if month.is_whole else "the newest "
    page.add("heading", "Your last month")
    page.say(f"Of {which}{count(month.tried)}, each tried as if it were new, it would have:")
    shown = [f"{name} {number:,}" for name, number in month.right[:_FOLDERS_SHOWN]]
    folders = ", ".join([*shown, "…"] if len(month.right) > len(shown) else shown)
    right = sum(number for _, number in month.right)
    page.item("filed ", strong(f"{right:,}"), " where you did", faint(folders and f" ({folders})"))
    page.item("filed ", strong(f"{month.wrong:,}"), " in another folder")
    are = "is" if month.backlog == 1 else "are"
    sweep = "; sweep does that now" if names_sweep else ""
    for verb, number, rest in (
        ("left", month.waiting, "for you to file, not being sure"),
        ("left", month.kept, "in INBOX, as you did"),
        ("filed", month.backlog, f"that {are} still in INBOX{sweep}"),
    ):
        if number:
            page.item(f"{verb} ", strong(f"{number:,}"), f" {rest}")
