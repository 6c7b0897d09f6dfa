"""List words such as "the" and "with", in several languages, that say nothing about a topic."""

from mailsort.mail.words import words

_BY_LANGUAGE = {
    "en": "about after all also and any are been but can could did does for from had has have her"
    " here him his how its just may more much not now one only our out shall she should some than"
    " that the their them then there these they this was were what when which who will with would"
    " you your yours",
    "de": "aber als auch auf aus bei bis das dass dein deine dem den der des dich die dir ein eine"
    " einen einer für haben hat ich ihnen ihr ihre ihren ihrer ihres ist mit nach nicht noch oder"
    " sich sie sind über und uns unser unsere vom von war wie wir wird zum zur",
    "fr": "aux avec ces dans des elle est les mais nos notre nous par pas pour que qui ses son sont"
    " sur une vos votre vous",
    "es, pt, it": "che com como con del della dos está las los más nel non não para per por seu sua"
    " suo sus tua tuo tus uma una",
    "nl": "aan bij dat een het jouw met naar niet onze van voor wij zijn",
}
_ALL = frozenset(words(" ".join(_BY_LANGUAGE.values())).split())


def say_nothing(phrase: str) -> bool:
    """Whether folded words are all such words, numbers, or one or two Latin letters."""
    return all(w in _ALL or w.isdigit() or (w.isascii() and len(w) <= 2) for w in phrase.split())
