# mailsort: runs before each user's own script, and files nothing.
# It keeps a stamp that was made for this very user, and removes what is about anyone else.

require ["editheader", "environment", "variables", "vnd.dovecot.environment"];

# Dovecot may hand a recipient the copy that it stored for the one before.
if anyof (exists "X-Mailsort-Folder", exists "X-Mailsort-Verdict", exists "X-Mailsort-Reply") {
    deleteheader "X-Mailsort-Folder";
    deleteheader "X-Mailsort-Verdict";
    deleteheader "X-Mailsort-Reply";
}

if header :matches "X-Mailsort-Stamp" "*@*//*" {
    set "verdict" "${1}@${2}//${3}";
    if string :comparator "i;ascii-casemap" :is "${env.vnd.dovecot.username}" ["${1}@${2}", "${1}"] {
        addheader "X-Mailsort-Verdict" "${verdict}";
    }
}
if exists "X-Mailsort-Stamp" {
    deleteheader "X-Mailsort-Stamp";
}
