"""Invented mail from a shop, a bank and a newsletter, in several languages."""

import random
from typing import NamedTuple

from tests.support import mail

SHOP, BANK, LETTER = "hello@shop.example", "alerts@bank.example", "post@letter.example"
UNSUBSCRIBE = {"List_Unsubscribe": "<https://shop.example/leave>"}


class Language(NamedTuple):
    offers: str
    goods: str
    shop_footer: str
    payment: str
    places: str
    bank_footer: str
    sentences: str
    letter_footer: str
    urgent: tuple[tuple[str, str], ...]


SPANISH = Language(
    "Rebajas de temporada|Solo hoy, envío gratis|Novedades para ti|Últimas unidades",
    "botas de montaña|lámpara de mesa|cafetera italiana|mochila ligera|sartén de hierro"
    "|manta de lana|auriculares sin cable|tienda de campaña|reloj deportivo|juego de toallas",
    "Tienda Faro, Calle Mayor 3, Gijón. Centro de ayuda. Tu cuenta. Política de privacidad."
    " Descarga nuestra aplicación. Devoluciones gratuitas durante treinta días.",
    "Pago con tarjeta|Se ha realizado un pago de {n} euros en {place} con su tarjeta.",
    "Mercado Sol|Gasolinera Norte|Farmacia Luna|Panadería Río|Cine Centro",
    "Banco Arce está inscrito en el registro de entidades. Nunca le pediremos su clave."
    " No responda a este correo automático.",
    "Las ciudades costeras se hunden más deprisa de lo previsto"
    "|Un equipo ha medido el agua que se pierde en las tuberías viejas"
    "|El precio del grano depende de unos pocos puertos"
    "|Los trenes nocturnos vuelven a cruzar el continente"
    "|Nadie sabe todavía por qué emigran las anguilas"
    "|Una biblioteca presta herramientas además de libros"
    "|El vidrio romano dura más que el nuestro"
    "|Tres lectores nos escriben sobre sus huertos"
    "|La sal sirve para guardar el calor del verano"
    "|Hay pueblos que pagan a quien repara su bicicleta",
    "Recibes La Carta Lenta porque te suscribiste en nuestra página. Cambia tus preferencias"
    " o date de baja. Compártela con un amigo.",
    (
        ("Tu código de acceso", "Tu código de verificación es 481516. Caduca en diez minutos."),
        ("Tarjeta bloqueada", "Hemos detenido un cargo sospechoso. Llámenos cuanto antes."),
        ("Aviso de seguridad", "Deja de usar el aparato que compraste: puede incendiarse."),
    ),
)
RUSSIAN = Language(
    "Сезонная распродажа|Только сегодня бесплатная доставка|Новинки недели|Последний шанс",
    "горные ботинки|настольная лампа|медная турка|лёгкий рюкзак|чугунная сковорода"
    "|шерстяной плед|беспроводные наушники|двухместная палатка|спортивные часы|набор полотенец",
    "Магазин Маяк, улица Портовая 3, Мурманск. Центр помощи. Личный кабинет. Политика"
    " конфиденциальности. Скачайте наше приложение. Бесплатный возврат в течение месяца.",
    "Оплата картой|По вашей карте прошла оплата {n} рублей в месте {place}.",
    "Рынок Южный|Заправка Север|Аптека Луна|Пекарня Река|Кинотеатр Центр",
    "Банк Клён имеет лицензию регулятора. Мы никогда не спросим ваш пароль."
    " Не отвечайте на это автоматическое письмо.",
    "Прибрежные города оседают быстрее чем ожидалось"
    "|Учёные измерили сколько воды теряют старые трубы"
    "|Цена зерна зависит от нескольких портов"
    "|Ночные поезда снова пересекают материк"
    "|Никто пока не знает куда уплывают угри"
    "|Одна библиотека выдаёт инструменты вместе с книгами"
    "|Римское стекло оказалось прочнее нашего"
    "|Трое читателей рассказывают про свои огороды"
    "|Соль помогает хранить летнее тепло"
    "|Некоторые деревни платят за починку велосипедов",
    "Вы получаете Медленное письмо потому что подписались на нашем сайте. Измените настройки"
    " или отпишитесь. Перешлите выпуск другу.",
    (
        ("Код для входа", "Код подтверждения 481516. Он действует десять минут."),
        ("Карта заблокирована", "Мы остановили подозрительное списание. Срочно позвоните нам."),
        ("Отзыв товара", "Перестаньте пользоваться купленным прибором: он может загореться."),
    ),
)
JAPANESE = Language(
    "季節のセール開催中|本日限り送料無料|今週の新商品|残りわずか",
    "登山靴|卓上ランプ|珈琲ポット|軽量リュック|鉄のフライパン|羊毛の毛布|無線イヤホン"
    "|二人用テント|運動用腕時計|タオル三枚組",
    "灯台商店 函館市港町三丁目 ヘルプセンター 会員情報 個人情報保護方針 アプリはこちら"
    " 三十日以内の返品は無料です",
    "カードご利用のお知らせ|{place}で{n}円のご利用がありました。",
    "南市場|北給油所|月薬局|川パン店|中央映画館",
    "楓銀行は登録金融機関です。暗証番号をお尋ねすることはありません。本メールは送信専用です。",
    "海辺の都市は予想より速く沈んでいる|古い水道管から漏れる水の量を測った"
    "|穀物の値段は少数の港で決まる|夜行列車が再び大陸を走る|鰻の旅の理由はまだ誰も知らない"
    "|本だけでなく工具も貸す図書館がある|古代の硝子は今の物より長持ちする"
    "|三人の読者が畑について語る|塩で夏の熱を蓄える|自転車の修理に補助を出す村がある",
    "この便りは購読を申し込まれた方にお届けしています。設定の変更や配信停止はこちら。"
    "ご友人にも転送してください。",
    (
        ("認証コード", "確認コードは481516です。有効期限は十分間です。"),
        ("緊急:口座を凍結しました", "不審な請求を止めました。至急窓口へ電話してください。"),
        (
            "重大な欠陥による回収",
            "購入された機器は発火の恐れがあります。直ちに使用を中止願います。",
        ),
    ),
)
LANGUAGES = {"Spanish": SPANISH, "Russian": RUSSIAN, "Japanese": JAPANESE}


class Firms:
    def __init__(self, language=SPANISH):
        self.words, self.rng = language, random.Random(0)

    def _some(self, choices, count):
        return self.rng.sample(choices.split("|"), count)

    def ad(self):
        goods = [f"{one} {self.rng.randrange(9, 99)}" for one in self._some(self.words.goods, 3)]
        body = "\n".join([*goods, self.words.shop_footer])
        return mail.written(self._some(self.words.offers, 1)[0], body, SHOP, **UNSUBSCRIBE)

    def payment(self, place=None):
        subject, text = self.words.payment.split("|")
        place = place or self._some(self.words.places, 1)[0]
        body = text.format(n=self.rng.randrange(5, 200), place=place)
        return mail.written(subject, f"{body}\n{self.words.bank_footer}", BANK)

    def letter(self):
        sentences = self._some(self.words.sentences, 6)
        body = ". ".join([*sentences, self.words.letter_footer])
        return mail.written(sentences[0], body, LETTER, **UNSUBSCRIBE)

    def urgent(self, sender, number=0, **headers):
        """In the firm's own frame."""
        footers = {
            "shop.example": self.words.shop_footer,
            "bank.example": self.words.bank_footer,
            "letter.example": self.words.letter_footer,
        }
        subject, text = self.words.urgent[number]
        body = f"{text}\n{footers[sender.partition('@')[2]]}"
        return mail.written(subject, body, sender, **headers)

    def fill(self, box, each=15):
        for age in range(each, 0, -1):
            box.put("Offers", self.ad(), days_ago=age)
            box.put("Bank", self.payment(), days_ago=age)
            box.put("Letters", self.letter(), days_ago=age)
            box.put("INBOX", mail.of_kind("personal"), days_ago=age)
        return box.learn()
