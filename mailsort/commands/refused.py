"""The error of a line that is wrong. Such a line changes nothing."""


class Refused(Exception):
    """`offers` are whole commands that the user may have meant."""

    def __init__(self, why: str, *offers: str) -> None:
        super().__init__(why)
        self.offers = offers
