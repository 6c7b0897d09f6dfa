"""One user's mailbox under random events, with the truth about what they have done in it."""
