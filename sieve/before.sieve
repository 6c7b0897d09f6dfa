# mailsort: runs before each user's own script, and files nothing.
# No sender may speak for mailsort, even by a way in that Postfix does not check.

require "editheader";

if anyof (exists "X-Mailsort-Folder", exists "X-Mailsort-Verdict", exists "X-Mailsort-Flags",
          exists "X-Mailsort-Reply") {
    deleteheader "X-Mailsort-Folder";
    deleteheader "X-Mailsort-Verdict";
    deleteheader "X-Mailsort-Flags";
    deleteheader "X-Mailsort-Reply";
}
