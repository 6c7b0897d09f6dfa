"""Setting mailsort up, checking it, and looking after users' data."""
