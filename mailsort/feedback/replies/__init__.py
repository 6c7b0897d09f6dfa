"""What mailsort writes to a user: one list of lines, shown as text and as HTML."""
