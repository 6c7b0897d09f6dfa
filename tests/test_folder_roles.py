"""Which folders take mail, which teach, and which one is Trash."""

import shutil

import pytest

from mailsort.learn.examples import Origin
from mailsort.state import filters
from tests.support import mail
from tests.support.mail import ANA

ALL_MAIL = "[Gmail]/All Mail"


def destinations(home, *names):
    ana = home.box()
    for name in names:
        ana.folder(name)
    return {folder.name for folder in filters.load(ana.learn().user).setup.folders} - {"INBOX"}


def test_usual_names_are_known_without_their_accents_and_case(home):
    names = """Rubbish, Itens Excluidos, Odstraněná pošta, Odstránené položky, Skräp,
        Удаленные элементы, Удалённые элементы, Видалені, Видалені елементи, 废件箱, 已删除消息,
        Odeslaná pošta, Odoslaná pošta, Odoslané, Отправленные элементы, Надіслані елементи,
        已发送消息, Arquivos, Archív, Archivovať, ELEMENTS SUPPRIMES, Wyslane, SİLİNMİŞ ÖĞELER"""
    special = [name.strip() for name in names.split(",")]
    assert destinations(home, *special, "Important", "Todos") == {"Important", "Todos"}


def test_gmails_label_copies_are_no_folders_in_any_language(home):
    copies = ("[Gmail]/Wichtig", "[Google Mail]/Suivis", "INBOX/[Gmail]/Zenye Nyota", "[Gmail]")
    assert destinations(home, *copies, "[Gmail]/Spam", "Starred") == {"[Gmail]/Spam", "Starred"}


def test_the_server_goes_before_names_and_the_config_before_the_server(home):
    uses = {"Weg": "Trash", "Raus": "Sent", "Alles": "All", "Stern": "Flagged", "Top": "Important"}
    uses |= {"Notes": "Junk", "Mine": "Archive", "Alt.Keller": "Archive"}
    special_use = [(f"INBOX.{name}", f"\\{use}") for name, use in uses.items()]
    home.serve(separator=".", prefix="INBOX.", special_use=special_use)
    home.configure(folders={"junk": ["mine"]})
    names = [name.replace(".", "/") for name in uses]
    found = destinations(home, *names, "Weg/2020", "Top/Taxes", "Trash")
    assert found == {"Notes", "Mine", "Top/Taxes"}


@pytest.mark.parametrize(
    ("server", "bin_"),
    [
        ({"special_use": [("Weg", "\\Trash")]}, "Weg"),
        ({"expunged": "Recover"}, "Recover"),
        ({"expunged": ".Gone/"}, "Gone/INBOX"),
    ],
)
def test_three_deletions_send_no_new_mail_to_the_bin(home, server, bin_):
    home.serve(**server)
    ana = home.box().fill().learn()
    deleted = ana.held_in("Invoices")[-3:]
    for raw in deleted:
        ana.drag(raw, bin_)
    assert ana.learn().labels(deleted[0]) == {"Invoices": Origin.FOUND}
    assert ana.where(ana.deliver(mail.of_kind("invoice"))) == ["Invoices"]


def test_an_expunge_namespace_inside_the_maildir_is_no_folder(home):
    home.serve(expunged=".EXPUNGED/")
    (home.box().root / "kept" / "cur").mkdir(parents=True)
    assert destinations(home, "Work") == {"Work"}


@pytest.mark.parametrize(
    ("server", "existing", "trash"),
    [
        ({"special_use": [("Müll", "\\Trash")]}, "Trash", "Müll"),
        ({"special_use": [("A", "\\Trash"), ("B", "\\Trash")]}, "B", "B"),
        ({"special_use": [("Old/Bin", "\\Trash")], "layout": "fs"}, "Work", "Old/Bin"),
        ({"expunged": "Deleted"}, "Deleted", "Trash"),
        ({"expunged": "Trash"}, "Trash", "Deleted Items"),
    ],
)
def test_discards_go_to_the_servers_trash_and_never_where_it_expunges(
    home, server, existing, trash
):
    home.layout = server.get("layout", "maildir++")
    home.serve(**server)
    ana = home.box().fill()
    ana.folder(existing)
    ana.learn().confirmed("discard Invoices")
    assert ana.file(ana.deliver(mail.of_kind("invoice"))).parents[1] == ana.path(trash)


def test_a_label_copy_is_no_drag_and_no_example(ana):
    raw = ana.held_in("Invoices")[0]
    for name in (ALL_MAIL, "[Gmail]/Important", "[Gmail]/Markiert"):
        ana.put(name, raw)
    assert ana.learn().labels(raw) == {"Invoices": Origin.FOUND}


def test_mail_only_in_all_mail_was_archived_unless_the_user_sent_it(ana):
    archived = ana.put("[Gmail]/Alle Nachrichten", mail.of_kind("personal"))
    sent = ana.put(ALL_MAIL, mail.written("my answer", sender=ANA))
    assert (ana.learn().labels(archived), ana.labels(sent)) == ({"INBOX": Origin.FOUND}, {})


def test_mail_seen_in_all_mail_before_its_folder_was_not_dragged(ana):
    raw = ana.put(ALL_MAIL, mail.of_kind("invoice"))
    ana.learn().put("Invoices", raw)
    assert ana.learn().labels(raw) == {"Invoices": Origin.FOUND}


def test_a_discards_copy_in_all_mail_is_no_rescue(ana):
    ana.confirmed("discard Travel")
    raw = ana.deliver(mail.of_kind("travel"))
    ana.put(ALL_MAIL, ana.file(raw).read_bytes())
    assert ana.learn().labels(raw) == {}


def test_a_move_to_all_mail_is_archiving_but_a_deletion_that_leaves_a_copy_is_not(ana):
    moved, deleted = (ana.deliver(mail.of_kind("invoice")) for _ in range(2))
    ana.read(moved)
    original = ana.file(deleted)
    ana.put(ALL_MAIL, original.read_bytes())
    ana.learn().drag(moved, ALL_MAIL)
    original.unlink()
    assert (ana.learn().labels(moved), ana.labels(deleted)) == ({"Invoices": Origin.READ}, {})


def test_evaluate_counts_each_message_of_a_gmail_mailbox_once(home):
    ana = home.box().fill(each=2, filed={"invoice": "Invoices", "personal": "[Gmail]/Sent Mail"})
    for name in (ALL_MAIL, "[Gmail]/Wichtig"):
        for filed in ("Invoices", "[Gmail]/Sent Mail"):
            shutil.copytree(ana.path(filed), ana.path(name), dirs_exist_ok=True)
    ana.put(ALL_MAIL, mail.of_kind("travel"))
    counted = sorted(filed.folder.name for filed in ana.as_evaluated())
    assert counted == ["INBOX", "Invoices", "Invoices"]
