"""The site's and the user's own decisions win, and nobody sees another user's folder."""

import os
import subprocess
from email.header import decode_header

import pytest

from mailsort.mail import wire
from mailsort.state import files
from tests.servers import sites
from tests.support import mail, servers
from tests.support.home import wait_until
from tests.support.mail import ANA, BOB

CY = "cy@example.org"
FLAGGED = "\\Flagged"


def shows(copy, folder):
    """In its header, as it stands or in encoded words."""
    header = wire.split(copy)[0].decode()
    pieces = (p if isinstance(p, str) else p.decode() for p, _ in decode_header(header))
    return folder in header or folder in "".join(pieces)


def with_a_private_folder(stack, folder="Geheim Ü"):
    cy = stack.home.box(CY)
    cy.folder(folder)
    cy.tell(f"always {folder}: from:@example")
    return cy


def alias_to_a_program(stack):
    (stack.root / "out").mkdir()
    (stack.root / "out").chmod(0o777)
    command = f"/usr/bin/tee {stack.root}/out/copy"
    stack.postconf("-M", f"tee/unix=tee unix - n n - - pipe user=nobody argv={command}")
    routes = stack.postconf("-h", "transport_maps").strip()
    stack.postconf("-e", f"transport_maps = {routes}, inline:{{archive.example=tee:}}")
    (stack.postfix / "aliases").write_text(f"{CY} {CY}, all@archive.example\n")


@pytest.mark.parametrize("site", [alias_to_a_program])
def test_a_copy_that_postfix_pipes_to_a_program_shows_no_folder(stack):
    cy = with_a_private_folder(stack)
    raw = stack.send(mail.of_kind("invoice"), CY)
    stack.settle()
    copy = (stack.root / "out/copy").read_bytes()
    assert cy.where(raw) == ["Geheim Ü"] and "hook=sieve" not in stack.daemon.log
    assert mail.parsed(raw)["Subject"].encode() in copy and not shows(copy, "Geheim")


def spam_rule_first(stack):
    path = sites.global_script(stack, "spam.sieve", sites.SPAM_RULE)
    stack.add_to_dovecot(
        f"plugin {{\n  sieve_before = {path}\n}}",
        f"sieve_script spam {{\n  type = before\n  path = {path}\n}}",
    )


@pytest.mark.parametrize("site", [spam_rule_first])
def test_no_folder_shows_where_another_users_scripts_fail_or_end_early(stack):
    cy = with_a_private_folder(stack)
    stack.own_script(BOB, 'require ["reject", "fileinto"]; reject "no"; fileinto "Bills";')
    for recipients in ([CY], [CY, BOB], [ANA, BOB]):
        for raw in (mail.of_kind("invoice"), sites.spam()):
            stack.send(raw, *recipients)
            stack.settle()
            copy = stack.bob.file(raw).read_bytes()
            assert not shows(copy, "Geheim") and not shows(copy, "Invoices")
    assert len(cy.held_in("Geheim Ü")) == 2


def test_a_ticket_is_of_no_use_to_anyone_else_and_one_that_is_lost_is_asked_again(stack):
    cy = with_a_private_folder(stack)
    stack.send(mail.of_kind("invoice"), CY)
    stack.settle()
    ticket = mail.parsed(stack.sink.mail[0].content)["X-Mailsort-Ticket"]

    def looked_up(user, name):
        program = stack.home.root / "sieve/mailsort-ticket"
        return subprocess.check_output([program, f"<{name}>"], env={"USER": user}).decode()

    assert "Geheim" in looked_up(CY, ticket)
    assert looked_up(BOB, ticket) == looked_up(CY, f"../tickets/{ticket}") == "nothing//"

    stack.postconf("-e", "defer_transports = lmtp")
    stack.reload()
    raw = stack.send(mail.of_kind("invoice"), CY)
    wait_until(lambda: "status=deferred" in stack.logs())
    for path in (stack.root / "disk/state/tickets").iterdir():
        os.utime(path, (0, 0))
    stack.daemon.stop()
    stack.daemon.start()
    wait_until(lambda: not os.listdir(stack.root / "disk/state/tickets"))
    stack.postconf("-e", "defer_transports =")
    stack.reload()
    stack.flush()
    stack.settle()
    assert cy.where(raw) == ["Geheim Ü"]


@pytest.mark.parametrize("hook", ["milter", "milter-socket"])
def test_an_explicit_keep_wins_with_its_flags_and_so_does_a_flag_but_no_label(stack):
    def outcome(mark, kind="invoice", to=(ANA,)):
        raw = stack.send(f"X-Mine: {mark}\n".encode() + mail.of_kind(kind), *to)
        stack.settle()
        return stack.flags(raw)

    stack.own_script(ANA, 'if header :is "X-Mine" "keep" { keep; stop; }')
    assert outcome("keep") == outcome("keep", to=(ANA, BOB)) == {"INBOX": set()}
    assert outcome("other") == {"Invoices": set()}

    stack.own_script(
        ANA,
        'require ["imap4flags", "envelope"];\n'
        'if allof (header :is "X-Mine" "keep", envelope :is "from" "kim@remote.example",\n'
        f'          envelope :is "to" "{ANA}") {{ keep :flags ["\\\\Flagged", "$Work"]; }}\n'
        'if header :is "X-Mine" "both" { addflag "\\\\Flagged"; KEEP; }\n'
        'if header :is "X-Mine" "flag" { addflag "\\\\Flagged"; }\n'
        'if header :is "X-Mine" "label" { addflag "$Work"; }\n',
    )
    assert outcome("keep") == outcome("keep", "personal") == {"INBOX": {FLAGGED, "$Work"}}
    assert outcome("both") == {"INBOX": {FLAGGED}}
    assert outcome("label") == {"Invoices": {"$Work"}}
    assert outcome("flag") == outcome("flag", "personal") == {"INBOX": {FLAGGED}}
    assert "No lessons" in stack.ana.tell("history")
    stack.daemon.stop()
    assert outcome("keep") == {"INBOX": {FLAGGED, "$Work"}}


@pytest.mark.parametrize(
    ("program", "line", "in_its_place"),
    [
        ("mailsort-ticket", "may=nothing", "kill $$"),
        ("mailsort-ticket", "PATH=/usr/bin:/bin", "grep() { return 143; }"),
        ("mailsort-keep", "import os", "import os; os.kill(os.getpid(), 15)"),
    ],
)
def test_the_users_script_wins_when_a_program_is_killed(stack, program, line, in_its_place):
    """As when Dovecot is stopped during a delivery."""
    stack.own_script(
        ANA,
        'require "imap4flags"; if exists "X-Flag" { addflag "\\\\Flagged"; }\n'
        'if exists "X-Keep" { keep; }',
    )
    path = stack.home.root / "sieve" / program
    assert line in path.read_text()
    path.write_text(path.read_text().replace(line, in_its_place))
    for field, flags in ((b"X-Flag", {FLAGGED}), (b"X-Keep", set())):
        raw = stack.send(field + b": 1\n" + mail.of_kind("invoice"))
        stack.settle()
        assert stack.flags(raw) == {"INBOX": flags}


def scripts_as_managesieve_keeps_them(stack):
    stack.add_to_dovecot(
        "plugin {\n  sieve = file:~/sieve;active=~/.dovecot.sieve\n}",
        "sieve_script personal {\n  path = ~/sieve\n  active_path = ~/.dovecot.sieve\n}",
    )


@pytest.mark.parametrize("site", [scripts_as_managesieve_keeps_them])
def test_a_keep_in_an_included_script_wins_and_the_script_acts_only_once(stack):
    def put(name, text):
        doveadm = ("doveadm", "-c", stack.dovecot, "sieve", "put", "-u", ANA)
        servers.shell(*doveadm, *(["-a"] if name == "main" else []), name, input=text)

    put("webmail", 'if exists "X-Mine" { redirect "me@remote.example"; keep; }')
    put("main", 'require "include"; include :personal "webmail";')
    assert stack.delivered(b"X-Mine: 1\n" + mail.of_kind("invoice")) == ["INBOX"]
    assert stack.delivered(mail.of_kind("invoice")) == ["Invoices"]
    assert len(stack.sink.mail) == 1


def plus_addresses(stack):
    stack.add_to_dovecot("lmtp_save_to_detail_mailbox = yes")


def plus_addresses_that_create(stack):
    stack.add_to_dovecot("lmtp_save_to_detail_mailbox = yes\nlda_mailbox_autocreate = yes")


@pytest.mark.parametrize(
    ("site", "unknown_tag"), [(plus_addresses, "Invoices"), (plus_addresses_that_create, "shop")]
)
def test_a_plus_address_that_dovecot_files_stays_there_and_is_no_drag(stack, unknown_tag):
    stack.ana.folder("Mine")
    for kind in ("invoice", "personal"):
        assert stack.delivered(mail.of_kind(kind), "ana+Mine@example.org") == ["Mine"]
    assert stack.delivered(mail.of_kind("invoice"), "ana+shop@example.org") == [unknown_tag]
    assert stack.delivered(mail.of_kind("invoice")) == ["Invoices"]
    assert "No lessons" in stack.ana.tell("history")


def folders_of_scripts_with_the_usual_link(stack):
    stack.own_script(ANA, "")
    link = stack.root / "disk/mail/example.org/ana/.dovecot.sieve"
    files.make_folder(link.with_name("filters"))
    link.rename(link.with_name("filters") / "own.sieve").write_text('if exists "X-Mine" { keep; }')
    link.symlink_to("filters/own.sieve")
    stack.add_to_dovecot(
        "plugin {\n  sieve = file:~/filters\n}", "sieve_script personal {\n  path = ~/filters\n}"
    )


@pytest.mark.parametrize("site", [folders_of_scripts_with_the_usual_link])
def test_keep_wins_where_the_settings_name_only_the_folder_of_scripts(stack):
    assert stack.delivered(b"X-Mine: 1\n" + mail.of_kind("invoice")) == ["INBOX"]
    assert stack.delivered(mail.of_kind("invoice")) == ["Invoices"]


def scripts_at_a_hashed_path(stack):
    sites.global_script(stack, "a.sieve", 'if exists "X-Mine" { keep; }')
    stack.add_to_dovecot(
        "plugin {\n  sieve = file:ROOT/site/%n;active=ROOT/site/%1n.sieve\n}",
        "sieve_script personal {\n  path = ROOT/site/%{user | username}\n"
        "  active_path = ROOT/site/%{user | substr(0,1)}.sieve\n}",
    )


@pytest.mark.parametrize("site", [scripts_at_a_hashed_path])
def test_a_keep_that_cannot_be_seen_is_overridden_only_on_the_admins_word(stack):
    assert stack.delivered(b"X-Mine: 1\n" + mail.of_kind("invoice")) == ["INBOX"]
    done = stack.doctor()
    assert done.returncode == 1 and "overrides_keep = true" in done.stdout
    stack.home.configure(sieve={"overrides_keep": True})
    assert stack.init().returncode == 0
    assert stack.delivered(mail.of_kind("invoice")) == ["Invoices"]
    assert stack.doctor().returncode == 0


@pytest.mark.parametrize("hook", ["milter-header-only"])
def test_a_config_without_sieve_stays_header_only_where_the_admin_named_that(stack):
    record = stack.home.root / "header-only"
    record.unlink(missing_ok=True)  # as 0.2.0 left such a site
    assert stack.doctor().returncode == 0
    assert stack.init().returncode == 0 and not stack.home.config.sieve

    servers.shell("sh", stack.home.root / "unwire.sh")
    for path in (record, stack.home.root / "outgoing.regexp"):  # only the config is left
        path.unlink(missing_ok=True)
    stack.home.path.chmod(0o640)
    assert stack.init().returncode == 0 and stack.home.config.sieve
    assert stack.home.path.stat().st_mode & 0o777 == 0o640
