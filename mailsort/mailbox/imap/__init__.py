"""The back end for mailboxes that are reached over IMAP."""
