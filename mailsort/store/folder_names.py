"""Special folders, by their usual names in the main mail clients and languages."""

from mailsort.config import Folders
from mailsort.learn.filter import Kind
from mailsort.mail.words import fold

_USUAL = {
    "trash": """Trash, Deleted, Deleted Items, Deleted Messages, Bin, Papierkorb, Gelöscht,
        Gelöschte Elemente, Gelöschte Objekte, Corbeille, Éléments supprimés, Papelera,
        Elementos eliminados, Cestino, Posta eliminata, Lixeira, Lixo, Itens Excluídos,
        Prullenbak, Prullenmand, Verwijderde items, Papperskorg, Papperskorgen, Papirkurv,
        Roskakori, Kosz, Elementy usunięte, Koš, Kuka, Çöp, Çöp Kutusu, Корзина, Удаленные,
        Удалённые, Кошик, ゴミ箱, ごみ箱, 削除済みアイテム, 已删除, 已删除邮件,
        废纸篓, 垃圾桶, 휴지통""",
    "archive": """Archive, Archives, All Mail, Archiv, Archivo, Archivio, Archivi, Arquivo,
        Archief, Arkiv, Arkisto, Archiwum, Archívum, Arşiv, Архив, Архів, アーカイブ, 归档, 存档,
        封存, 보관함""",
    "junk": """Junk, Spam, Junk E-mail, Junk Email, Junk Mail, Bulk Mail, Junk-E-Mail,
        Spamverdacht, Indésirables, Courrier indésirable, Pourriel, Correo no deseado,
        Posta indesiderata, Lixo Eletrônico, Ongewenste e-mail, Skräppost, Roskaposti, Спам,
        Нежелательная почта, 迷惑メール, 垃圾邮件, 垃圾郵件, 스팸""",
    "sent": """Sent, Sent Items, Sent Messages, Sent Mail, sent-mail, Gesendet, Gesendete Elemente,
        Gesendete Objekte, Envoyés, Éléments envoyés, Messages envoyés, Enviados, Enviadas,
        Elementos enviados, Itens Enviados, Inviata, Inviati, Posta inviata, Verzonden,
        Verzonden items, Skickat, Sendt, Lähetetyt, Wysłane, Elementy wysłane, Odeslané, Elküldött,
        Gönderilenler, Отправленные, Надіслані, 送信済み, 送信済みアイテム, 送信済みトレイ, 已发送,
        已发送邮件, 寄件備份, 보낸편지함, 보낸 편지함""",
    "drafts": """Drafts, Draft, Entwürfe, Brouillons, Borradores, Bozze, Rascunhos, Concepten,
        Utkast, Kladder, Luonnokset, Szkice, Wersje robocze, Kopie robocze, Koncepty, Piszkozatok,
        Taslaklar, Черновики, Чернетки, 下書き, 草稿, 草稿箱, 임시보관함, 임시 보관함""",
    "ignore": "Outbox, Templates, Notes, Snoozed, Scheduled, Postausgang, Vorlagen",
}
_KINDS: dict[str, Kind] = {
    "trash": "trash",
    "archive": "archive",
    "junk": "junk",
    "sent": "other",
    "drafts": "other",
    "ignore": "other",
}
_ROOTS = ("inbox/", "[gmail]/", "[google mail]/")


def special_names(config: Folders) -> dict[str, Kind]:
    names = {}
    for key, kind in _KINDS.items():
        given = getattr(config, key)
        for name in _USUAL[key].split(",") if given is None else given:
            names[fold(name).strip()] = kind
    return names


def kind_of(name: str, special: dict[str, Kind]) -> Kind:
    """A subfolder is of its parent's kind."""
    if name == "INBOX":
        return "inbox"
    folded = fold(name)
    for spelling in (folded, *(folded.removeprefix(root) for root in _ROOTS)):
        while spelling:
            if spelling in special:
                return special[spelling]
            spelling = spelling.rpartition("/")[0]
    return "plain"
