-- The ledger, format 3. Times are Unix seconds. JSON columns name their Python type.
PRAGMA application_id = 1835823732;
PRAGMA user_version = 3;

CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

-- A deleted folder keeps its row, so that it is known again if it comes back. INBOX has id 1.
CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    ref TEXT NOT NULL,  -- this, the mark and the cursor are the mailbox's own
    since REAL NOT NULL,
    mark TEXT NOT NULL DEFAULT '',
    cursor TEXT NOT NULL DEFAULT '',
    gone REAL,  -- since when; NULL while it is there
    doubt BLOB  -- Doubt; while there is one, the folder neither forwards nor discards
);

CREATE TABLE copies (
    folder INTEGER NOT NULL,
    ref TEXT NOT NULL,
    identity TEXT,  -- NULL: unreadable, or a reply from mailsort
    read_since REAL,
    left_since REAL,  -- since when it has been read and not flagged
    judged REAL NOT NULL DEFAULT 0,  -- when `tidy` last looked at it
    PRIMARY KEY (folder, ref)
) WITHOUT ROWID;
CREATE INDEX copies_by_identity ON copies (identity);

CREATE TABLE messages (
    identity TEXT PRIMARY KEY,
    arrived REAL NOT NULL,
    subject TEXT NOT NULL DEFAULT '',
    sender TEXT NOT NULL DEFAULT '',
    sender_name TEXT NOT NULL DEFAULT '',
    home BLOB NOT NULL DEFAULT '[]',  -- ids of the destinations that it was last seen in
    placed INTEGER NOT NULL DEFAULT 0,  -- the user has moved it
    changed REAL NOT NULL DEFAULT 0,  -- when its copies last did; 0 until a sync has placed it
    deleted REAL,  -- since when no folder but Trash has held it
    muted INTEGER NOT NULL DEFAULT 0,  -- it teaches nothing until it is dragged again
    trace BLOB NOT NULL DEFAULT '{}'  -- Trace
) WITHOUT ROWID;
CREATE INDEX messages_by_arrival ON messages (arrived);

-- A hash of each header and size, where a server shows one message in several folders.
CREATE TABLE prints (print TEXT PRIMARY KEY, identity TEXT NOT NULL) WITHOUT ROWID;

-- Mail that has only been seen in Trash, Drafts and the like has no row here.
CREATE TABLE contents (
    identity TEXT PRIMARY KEY,
    terms BLOB NOT NULL,  -- packed by mail/terms.py
    message BLOB  -- Message, compressed with zlib; NULL once deleted mail's text is dropped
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

-- What the language model made of a message, and with which version of its weights.
CREATE TABLE meanings (
    identity TEXT PRIMARY KEY,
    weights TEXT NOT NULL,
    meaning BLOB NOT NULL  -- Meaning
) WITHOUT ROWID;

-- What has been seen in Sent. See learn/sent.py.
CREATE TABLE sent (identity TEXT PRIMARY KEY, time REAL NOT NULL, hashes BLOB NOT NULL);

CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    kind TEXT NOT NULL,  -- drag, rescue, bulk, command, sweep, suggest or tidy
    before BLOB NOT NULL,  -- Before
    about TEXT NOT NULL,  -- the one message that it is about, if any
    folders BLOB NOT NULL,  -- that it is about, by id, as they were named then
    command BLOB NOT NULL,  -- a Command of commands/command.py, or empty
    summary TEXT NOT NULL,  -- formats 1 and 2 kept only a sentence
    mark TEXT NOT NULL  -- names it in a link
);

CREATE TABLE verdicts (
    name TEXT PRIMARY KEY,
    identity TEXT NOT NULL,
    time REAL NOT NULL,
    outcome TEXT NOT NULL,  -- unknown, obeyed or overruled
    seen INTEGER NOT NULL,  -- a sync has met the copy that was delivered under it
    record BLOB NOT NULL  -- VerdictRecord
);
CREATE INDEX verdicts_by_identity ON verdicts (identity);

-- mailsort's own acts. A row is committed before the act, and settled after it.
CREATE TABLE journal (
    kind TEXT NOT NULL,  -- file, sweep, suggest, tidy, put, return or forward
    identity TEXT NOT NULL,
    time REAL NOT NULL,
    source INTEGER NOT NULL DEFAULT 0,  -- the folder that it leaves, or that forwards it
    target INTEGER NOT NULL DEFAULT 0,
    copy TEXT NOT NULL DEFAULT '',  -- the reference of the copy that moves
    address TEXT NOT NULL DEFAULT '',
    entry INTEGER NOT NULL DEFAULT 0,  -- in history
    verdict BLOB,  -- the Verdict that a move obeys
    state TEXT NOT NULL DEFAULT 'owed',  -- or done, refused or unknown
    reason TEXT NOT NULL DEFAULT '',
    settled REAL NOT NULL DEFAULT 0,
    untold INTEGER NOT NULL DEFAULT 0,  -- the user is yet to hear of its failure
    id INTEGER PRIMARY KEY AUTOINCREMENT
);
CREATE INDEX journal_by_identity ON journal (identity);
CREATE INDEX journal_by_state ON journal (state);

-- The same for the folders of a confirmed suggestion.
CREATE TABLE folder_acts (
    kind TEXT NOT NULL,  -- make, use or delete
    name TEXT NOT NULL,
    time REAL NOT NULL,
    entry INTEGER NOT NULL,  -- in history
    mail BLOB NOT NULL,  -- the identities that are to go there, until their moves are owed
    folder INTEGER NOT NULL,  -- 0 until a sync has seen it
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    id INTEGER PRIMARY KEY AUTOINCREMENT
);

-- Mail in INBOX that waits for a verdict, where it is sorted after it arrives.
CREATE TABLE arrivals (identity TEXT PRIMARY KEY, stored REAL NOT NULL);

-- Command mails that were run, and notices. `reply` is cleared once it is in the user's INBOX.
CREATE TABLE requests (identity TEXT PRIMARY KEY, time REAL NOT NULL, reply BLOB);

-- mailsort's own messages that a later one may take the place of. See feedback/replies/clearing.py.
CREATE TABLE own_mail (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    request TEXT NOT NULL UNIQUE,  -- under which it was owed
    kind TEXT NOT NULL,
    asks TEXT NOT NULL,  -- the codes that it asks the user to confirm, with spaces between
    refused BLOB NOT NULL,  -- a list of RefusedLine
    ref TEXT,  -- of its copy in INBOX; NULL while it is owed, and empty once it is removed
    identity TEXT NOT NULL DEFAULT '',
    stored REAL NOT NULL DEFAULT 0
);

-- Changes that wait for `confirm`: a list of Change, of commands/change.py.
CREATE TABLE held (code TEXT PRIMARY KEY, time REAL NOT NULL, changes BLOB NOT NULL);

-- Those that formats 1 and 2 held as text: HeldLine. They move to `held` before any command runs.
CREATE TABLE held_lines (code TEXT PRIMARY KEY, time REAL NOT NULL, line BLOB NOT NULL);
