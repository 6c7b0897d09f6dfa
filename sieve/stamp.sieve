# mailsort: runs after before.sieve, in the header-only set-up alone, and files nothing.
# It keeps a stamp that was made for this very user, and removes one that is about anyone else.

require ["editheader", "environment", "mailbox", "variables", "vnd.dovecot.environment"];

set "autocreate" "no";  # Dovecot's lda_mailbox_autocreate

if header :matches "X-Mailsort-Stamp" "*@*//*" {
    set "stamp" "${1}@${2}//${3}";
    if string :comparator "i;ascii-casemap" :is "${env.vnd.dovecot.username}" ["${1}@${2}", "${1}"] {
        set "verdict" "${stamp}";
    }
    deleteheader "X-Mailsort-Stamp";
}

# A plus address, or dovecot-lda's -m, may have chosen a mailbox already.
if environment :matches "vnd.dovecot.default-mailbox" "*" {
    set "chosen" "${1}";
    if allof (not string :comparator "i;ascii-casemap" :is "${chosen}" "INBOX",
              anyof (string :is "${autocreate}" "yes", mailboxexists "${chosen}")) {
        set "verdict" "";
    }
}

if string :contains "${verdict}" "//" {
    addheader "X-Mailsort-Verdict" "${verdict}";
}
