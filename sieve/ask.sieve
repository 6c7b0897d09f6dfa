# mailsort: runs after each user's own script, and leaves the verdict for obey.sieve.
# With no verdict, the message stays in INBOX.

require ["editheader", "envelope", "environment", "mailbox", "variables",
         "vnd.dovecot.environment", "vnd.dovecot.execute"];

set "autocreate" "no";  # Dovecot's lda_mailbox_autocreate

if header :matches "X-Mailsort-Ticket" "*" {
    set "ticket" "${1}";
    deleteheader "X-Mailsort-Ticket";
}

set "own_script" "flags";  # if the program fails, the user's script may have done anything

# what the user's script may do//the verdict that the milter gave
if execute :output "found" "mailsort-ticket" "<${ticket}>" {
    if string :matches "${found}" "*//*" {
        set "own_script" "${1}";
        set "verdict" "${2}";
    }
}

# Mail to several recipients, through an alias or from a content filter has no ticket.
if string :is "${verdict}" "" {
    if envelope :matches "from" "*" {
        set "sender" "${1}";
    }
    if envelope :matches "to" "*" {
        set "recipient" "${1}";
    }
    if execute :pipe :output "answer" "mailsort-ask"
               ["${env.vnd.dovecot.username}", "<${sender}>", "<${recipient}>"] {
        set "verdict" "${answer}";
    }
}

# A plus address, or dovecot-lda's -m, may have chosen a mailbox already.
if environment :matches "vnd.dovecot.default-mailbox" "*" {
    set "chosen" "${1}";
    if allof (not string :comparator "i;ascii-casemap" :is "${chosen}" "INBOX",
              anyof (string :is "${autocreate}" "yes", mailboxexists "${chosen}")) {
        set "verdict" "";
    }
}

if string :matches "${verdict}" "*//*//*//*" {
    if not allof (string :is "${2}" "file", string :is "${3}" "INBOX") {
        set "moves" "yes";
    }
}

# Dovecot does not tell a later script of an explicit keep, and drops its flags.
if anyof (string :is "${own_script}" "flags",
          allof (string :is "${own_script}" "keep", string :is "${moves}" "yes")) {
    set "kept" "explicit//";
    if execute :pipe :output "answer" "mailsort-keep" {
        set "kept" "${answer}";
    }
    if allof (string :matches "${kept}" "*//*", not string :is "${2}" "") {
        addheader "X-Mailsort-Flags" "${2}";
    }
    if anyof (not string :matches "${kept}" "implicit//*",
              string :comparator "i;ascii-casemap" :contains "${kept}" "\\Flagged") {
        set "verdict" "";
    }
}

if string :matches "${verdict}" "*//*//*" {
    set "owner" "${1}";
    # If INBOX is out of reach, the user's script may be too. The next attempt decides.
    if allof (string :is "${2}" ["forward", "drop"], mailboxexists "INBOX") {
        if execute :pipe "mailsort-hand" "${owner}" {
        }
    }
    addheader "X-Mailsort-Verdict" "${verdict}";
}
