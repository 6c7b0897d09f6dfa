-- The ledger, format 1. Times are Unix seconds. JSON columns name their Python type.
PRAGMA application_id = 1835823732;
PRAGMA user_version = 1;

CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

-- A deleted folder keeps its row, so that it is known again if it comes back. INBOX has id 1.
CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    path TEXT NOT NULL,
    since REAL NOT NULL,
    present INTEGER NOT NULL,
    stamp BLOB NOT NULL  -- Stamp
);

CREATE TABLE files (
    folder INTEGER NOT NULL,
    name TEXT NOT NULL,
    identity TEXT,  -- NULL: unreadable, or a reply from mailsort
    read_since REAL,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;
CREATE INDEX files_by_identity ON files (identity);

CREATE TABLE messages (
    identity TEXT PRIMARY KEY,
    arrived REAL NOT NULL,
    subject TEXT NOT NULL,
    sender TEXT NOT NULL,
    home BLOB NOT NULL DEFAULT '[]',  -- ids of the folders that it was last seen in
    deliveries BLOB NOT NULL DEFAULT '[]',  -- each as mail/wire.py tells them apart
    placed INTEGER NOT NULL DEFAULT 0,  -- the user has moved it
    muted INTEGER NOT NULL DEFAULT 0,  -- it teaches nothing until it is dragged again
    changed REAL NOT NULL
) WITHOUT ROWID;

CREATE TABLE contents (
    identity TEXT PRIMARY KEY,
    terms BLOB NOT NULL,  -- packed by mail/terms.py
    message BLOB NOT NULL  -- Message, compressed with zlib
);

CREATE TABLE labels (
    identity TEXT NOT NULL,
    folder INTEGER NOT NULL,
    origin INTEGER NOT NULL,
    time REAL NOT NULL,
    source INTEGER NOT NULL,
    taught REAL NOT NULL,
    PRIMARY KEY (identity, folder)
) WITHOUT ROWID;

CREATE TABLE lessons (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    summary TEXT NOT NULL,
    before BLOB NOT NULL  -- Before
);

CREATE TABLE decisions (
    name TEXT PRIMARY KEY,
    identity TEXT NOT NULL,
    time REAL NOT NULL,
    state TEXT NOT NULL,  -- made, followed or overruled
    decision BLOB NOT NULL  -- Decision
);
CREATE INDEX decisions_by_identity ON decisions (identity);

CREATE TABLE forwards (identity TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;

-- Command mails that were run. `reply` is cleared once it is in the user's INBOX.
CREATE TABLE requests (identity TEXT PRIMARY KEY, time REAL NOT NULL, reply BLOB);

-- Changes that wait for `confirm`.
CREATE TABLE held (code TEXT PRIMARY KEY, time REAL NOT NULL, change BLOB NOT NULL);
