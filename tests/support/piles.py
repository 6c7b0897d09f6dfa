"""An invented mailbox whose owner has never made a folder."""

from tests.support import firms, mail

EACH = 12
FOLDERS = ("Promotions", "Bank", "Newsletters", "weavers")


class Pile:
    def __init__(self, box, language=firms.SPANISH):
        self.box, self.firms = box, firms.Firms(language)
        self.mail = {name: [] for name in ("INBOX", *FOLDERS)}  # by where each belongs
        for age in range(EACH, 0, -1):
            for name, raw in self.coming().items():
                self.mail[name].append(box.put("INBOX", raw, days_ago=age))
        box.learn()

    def coming(self):
        """One more of each kind, by where it belongs."""
        return {
            "INBOX": mail.of_kind("personal"),
            "Promotions": self.firms.ad(),
            "Bank": self.firms.payment(),
            "Newsletters": self.firms.letter(),
            "weavers": self._post(),
        }

    def _post(self):
        rng = self.firms.rng
        topics = rng.sample(["warp", "weft", "heddle", "shuttle", "twill", "linen", "tension"], 3)
        return mail.written(
            f"Re: [weavers] {topics[0]}",
            f"My loom has trouble with {' and '.join(topics)}.\n-- \nweavers mailing list",
            f"member@guild{rng.randrange(9)}.example",
            to="weavers@lists.example",
            List_Id="<weavers.lists.example>",
        )
