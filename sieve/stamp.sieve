# mailsort: runs after before.sieve, in the header-only set-up alone, and files nothing.
# It keeps a stamp that was made for this very user, and removes one that is about anyone else.

require ["editheader", "environment", "variables", "vnd.dovecot.environment"];

if header :matches "X-Mailsort-Stamp" "*@*//*" {
    set "verdict" "${1}@${2}//${3}";
    if string :comparator "i;ascii-casemap" :is "${env.vnd.dovecot.username}" ["${1}@${2}", "${1}"] {
        addheader "X-Mailsort-Verdict" "${verdict}";
    }
    deleteheader "X-Mailsort-Stamp";
}
