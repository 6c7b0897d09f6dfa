# mailsort: runs last, and only if no earlier script has filed the message.
# It obeys the verdict that ask.sieve or stamp.sieve left. With no verdict, or no such folder, the
# message stays in INBOX.

require ["editheader", "fileinto", "imap4flags", "mailbox", "variables"];

if header :matches "X-Mailsort-Flags" "*" {
    addflag "${1}";
    deleteheader "X-Mailsort-Flags";
}

# user//step//mailbox//the mailbox in another spelling//folder//
if header :matches "X-Mailsort-Verdict" "*//*//*//*//*//" {
    set "step" "${2}";
    set "spelt" "${3}";
    set "dotted" "${4}";
    set "folder" "${5}";
    deleteheader "X-Mailsort-Verdict";

    if string :is "${step}" "drop" {
        if mailboxexists "INBOX" {  # if it is out of reach, the user's script may be too
            discard;
        }
        stop;
    }
    if string :is "${spelt}" "INBOX" {
        addheader "X-Mailsort-Folder" "INBOX";
        stop;
    }

    if mailboxexists "${spelt}" {
        set "mailbox" "${spelt}";
    } elsif mailboxexists "${dotted}" {
        set "mailbox" "${dotted}";
    } elsif mailboxexists "INBOX.${dotted}" {
        set "mailbox" "INBOX.${dotted}";
    } elsif mailboxexists "INBOX/${spelt}" {
        set "mailbox" "INBOX/${spelt}";
    } elsif string :is "${step}" "trash" {
        set "mailbox" "${spelt}";
    } else {
        stop;
    }

    addheader "X-Mailsort-Folder" "${folder}";
    if string :is "${step}" "trash" {
        addflag "\\Seen";
        fileinto :create "${mailbox}";
    } else {
        fileinto "${mailbox}";
    }
}
