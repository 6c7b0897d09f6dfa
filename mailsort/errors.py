"""Define the errors that all layers share. A Problem is shown to a person, with no traceback."""


class Problem(Exception):
    """Its text says what is wrong and what to do next, and is shown without a traceback."""


class NoLanguageModel(Exception):
    """It is missing or damaged. Mail that needed it stays in INBOX."""
