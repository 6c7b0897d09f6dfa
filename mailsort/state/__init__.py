"""What mailsort keeps for each user: the ledger, the filter and the queues."""
