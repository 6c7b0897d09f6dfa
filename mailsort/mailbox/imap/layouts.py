"""Recognise IMAP folders that are not for filing mail, such as Exchange's Calendar. No I/O.

A folder called Calendar may be the user's own, so it counts only with others such as Contacts and
Tasks beside it. Proton Bridge's labels are recognised in the same way.
"""

from collections.abc import Collection

from mailsort.mail.words import fold
from mailsort.mailbox import spelling

_GROUPWARE = [
    {fold(name.strip()) for name in names.split(",")}
    for names in (
        """Calendar, Kalender, Calendrier, Calendario, Calendário, Agenda, Kalenteri, Kalendarz,
        Kalendář, Naptár, Takvim, Календарь, 予定表, 日历, 行事曆, 일정""",
        """Contacts, Kontakte, Contactos, Contatos, Contatti, Contactpersonen, Kontakter,
        Yhteystiedot, Kontakty, Névjegyek, Kişiler, Контакты, 連絡先, 联系人, 連絡人, 연락처""",
        """Tasks, Aufgaben, Tâches, Tareas, Tarefas, Attività, Taken, Uppgifter, Opgaver, Oppgaver,
        Tehtävät, Zadania, Úkoly, Feladatok, Görevler, Задачи, タスク, 任务, 工作, 작업""",
        """Journal, Diario, Diário, Logboek, Dziennik, Deník, Дневник, Журнал, ジャーナル, 日记""",
        """Notes, Notizen, Notas, Anotações, Note, Notities, Anteckningar, Notatki, Заметки, メモ,
        便笺""",
        """Sync Issues, Synchronisierungsprobleme, Problèmes de synchronisation,
        Problemas de sincronización, Problemas de Sincronização, Problemi di sincronizzazione,
        Synchronisatieproblemen, Ошибки синхронизации, 同期の問題, 同步问题""",
        """Conversation History, Verlauf der Unterhaltung, Historique des conversations,
        Historial de conversaciones, Suggested Contacts, RSS Feeds, RSS Subscriptions""",
    )
]
_TELLING = 3  # of these kinds, with the calendar and the contacts among them


def without_mail(mailboxes: Collection[str], separator: str) -> set[str]:
    """Groupware's folders, and Proton's labels: a MOVE into one of those moves nothing."""
    tops = {one: fold(spelling.decoded(one.partition(separator)[0])) for one in mailboxes}
    present = [names.intersection(tops.values()) for names in _GROUPWARE]
    is_groupware = present[0] and present[1] and sum(map(bool, present)) >= _TELLING
    unwanted = set[str]().union(*present) if is_groupware else set()
    if prefix(mailboxes, separator):
        unwanted.add("labels")
    return {mailbox for mailbox, top in tops.items() if top in unwanted}


def prefix(mailboxes: Collection[str], separator: str) -> str:
    """Proton Bridge keeps the user's folders under Folders, and takes new ones only there."""
    tops = {mailbox.partition(separator)[0] for mailbox in mailboxes}
    return f"Folders{separator}" if tops >= {"Folders", "Labels"} else ""
