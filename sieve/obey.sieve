# mailsort: runs last, and only if the user's own script left the message in INBOX.
# It obeys the verdict that before.sieve or ask.sieve left. Without ask.sieve, it is the whole
# header-only set-up. With no verdict, or no such folder, the message stays in INBOX.

require ["editheader", "fileinto", "imap4flags", "mailbox", "variables"];

# user//step//mailbox with slashes//mailbox with dots//folder//
if header :matches "X-Mailsort-Verdict" "*//*//*//*//*//" {
    set "step" "${2}";
    set "slashed" "${3}";
    set "dotted" "${4}";
    set "folder" "${5}";
    deleteheader "X-Mailsort-Verdict";

    if string :is "${step}" "drop" {
        discard;
        stop;
    }
    if string :is "${slashed}" "INBOX" {
        addheader "X-Mailsort-Folder" "INBOX";
        stop;
    }

    if mailboxexists "${slashed}" {
        set "mailbox" "${slashed}";
    } elsif mailboxexists "${dotted}" {
        set "mailbox" "${dotted}";
    } elsif mailboxexists "INBOX.${dotted}" {
        set "mailbox" "INBOX.${dotted}";
    } elsif mailboxexists "INBOX/${slashed}" {
        set "mailbox" "INBOX/${slashed}";
    } elsif string :is "${step}" "trash" {
        set "mailbox" "${slashed}";
    } else {
        stop;
    }

    addheader "X-Mailsort-Folder" "${folder}";
    if string :is "${step}" "trash" {
        fileinto :create :flags "\\Seen" "${mailbox}";
    } else {
        fileinto "${mailbox}";
    }
}
