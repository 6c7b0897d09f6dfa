"""`mailsort demo`: the real daemon, on a throwaway mailbox of invented mail."""
