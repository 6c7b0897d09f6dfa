"""What is on disk: Maildirs, and each user's ledger, model and queues."""
