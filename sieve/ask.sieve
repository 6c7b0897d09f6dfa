# mailsort: runs after each user's own script, and before obey.sieve.
# Mail to several recipients, or through an alias, has no stamp, so this asks the daemon.
# With no answer, the message stays in INBOX.

require ["editheader", "envelope", "environment", "variables", "vnd.dovecot.environment",
         "vnd.dovecot.execute"];

if not exists "X-Mailsort-Verdict" {
    if envelope :matches "from" "*" {
        set "sender" "${1}";
    }
    if execute :pipe :output "verdict" "mailsort-ask" ["${env.vnd.dovecot.username}", "<${sender}>"] {
        if string :contains "${verdict}" "//" {
            addheader "X-Mailsort-Verdict" "${verdict}";
        }
    }
}
