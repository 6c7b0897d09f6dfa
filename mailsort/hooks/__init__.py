"""Where mail comes in. Each hook translates one protocol, and leaves the verdict to the sorter."""
