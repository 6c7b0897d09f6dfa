"""List words, in the main languages, that hint at a kind of mail or sender, such as "invoice".

No decision rests on them alone. They help to recognise a firm's address, to name a suggested
folder, and to keep more urgent mail in INBOX.
"""

import re
from functools import cached_property

from mailsort.mail.words import words


class Phrases:
    """Each matches as whole words. One that ends in * also matches with any ending."""

    def __init__(self, listed: str) -> None:
        self._listed = listed

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Made when it is first needed, since `deliver` needs few."""
        patterns = [
            re.escape(words(phrase)) + ("" if phrase.strip().endswith("*") else "(?!\\S)")
            for phrase in self._listed.split(",")
        ]
        return re.compile(f"(?<!\\S)(?:{'|'.join(patterns)})")

    def are_in(self, folded_words: str) -> bool:
        return bool(self._pattern.search(folded_words))

    def are_all_of(self, folded_words: str) -> bool:
        """Whether one of them is the whole text, but for an ending."""
        found = self._pattern.match(folded_words)
        return bool(found and " " not in folded_words[found.end() :])


URGENT = Phrases(
    """verification code, security code, sign in code, login code, access code, confirmation code,
    your code, one time pass*, one time code, passcode, otp, 2fa, two factor, magic link, password,
    verify your, confirm your email, new sign in, new login, security alert, suspicious, unusual,
    fraud*, frozen, blocked, locked, suspended, declined, payment failed, overdue, final notice,
    final reminder, action required, urgent, safety recall, product recall,
    bestätigungscode, sicherheitscode, anmeldecode, einmalcode, ihr code, dein code, passwort*,
    kennwort*, mahnung, sperrung, gesperrt, verdächtig*, sicherheitswarnung, rückruf, dringend,
    code de vérification, code de sécurité, code de connexion, votre code, mot de passe, bloqué*,
    suspect*, impayé*, mise en demeure, rappel produit, alerte de sécurité,
    código de verifica*, código de acceso, código de acesso, código de segur*, tu código,
    seu código, contraseña, senha, bloquead*, sospechos*, suspeit*, urgente, aviso de seguridad,
    alerta de segur*, codice di verifica, codice di sicurezza, il tuo codice, bloccat*, sollecito,
    verificatiecode, beveiligingscode, inlogcode, wachtwoord*, geblokkeerd, aanmaning,
    verifieringskod, engångskod, lösenord*, spärra*, engangskode, adgangskode, passord*, salasan*,
    vahvistuskoodi*, kod weryfikacyjny, hasł*, zablokowan*, ověřovací kód, hesl*, jelsz*,
    doğrulama kodu, şifre*, код подтверждения, код для входа, ваш код, парол*, заблокирован*,
    подозрительн*, срочно, отзыв товара, код підтвердження, заблокован*, κωδικός, קוד אימות, סיסמה,
    رمز التحقق, كلمة المرور, kode verifikasi, kata sandi, mã xác*, mật khẩu, รหัสยืนยัน, รหัสผ่าน,
    認証コード, 確認コード, ワンタイム, パスワード, 緊急, 至急, 不正, 凍結, リコール, 验证码,
    驗證碼, 密码, 密碼, 紧急, 冻结, 召回, 인증*, 비밀번호*, 긴급"""
)

RECEIPTS = Phrases(
    """receipt*, invoice*, bill, order, purchase, rechnung*, quittung, beleg, bestellung, facture*,
    reçu, commande, factura*, recibo, pedido, fatura*, fattura, ricevuta, ordine, factuur,
    bestelling, faktur*, kvitto, kvittering, lasku*, kuitti, paragon, zamówieni*, objednávk*,
    számla*, sipariş*, счёт, счет, чек, квитанция, заказ*, рахунок, замовлення, τιμολόγιο, απόδειξη,
    חשבונית, קבלה, فاتورة, إيصال, tagihan, hóa đơn, ใบเสร็จ, 請求, 領収, 注文, 发票, 账单,
    订单, 收据, 發票, 帳單, 訂單, 영수증*, 청구서*, 주문*"""
)

OFFERS = Phrases(
    """sale, deal, deals, offer, offers, discount*, coupon*, voucher*, free shipping, shop now,
    buy now, new in, last chance, black friday, angebot*, rabatt*, gutschein*, jetzt kaufen, soldes,
    promo*, offre*, réduction*, rebajas, oferta*, descuento*, desconto*, envío gratis, frete grátis,
    offert*, sconto, sconti, saldi, aanbieding*, korting, erbjudande*, tilbud, tarjous*, wyprzedaż,
    rabat*, slev*, akció*, indirim*, kampanya*, распродаж*, скидк*, акци*, бесплатная доставка,
    знижк*, προσφορ*, מבצע*, خصم, diskon, khuyến mãi, ส่วนลด, セール, 割引, 送料無料, クーポン, 促销,
    优惠, 折扣, 優惠, 할인*, 세일, 쿠폰*"""
)

# In a folder's name.

FOR_URGENT_MAIL = Phrases(
    """urgent*, urgenc*, emergenc*, asap, pager, on call, dringend*, eilig*, notfall, notfälle,
    spoed, pilne, brådskande, akut, haster, kiireelli*, naléhav*, sürgős, acil, срочн*, термінов*,
    επείγον*, דחוף, عاجل, mendesak, khẩn, ด่วน, 緊急, 至急, 紧急, 긴급"""
)

ANY_MAIL = Phrases("mail, mails, email, emails, post, messages, alerts, very, stuff")

# The rest are for the part of an address before its @.

PUBLISHERS = Phrases(
    """news, newsletter*, digest, weekly, daily, bulletin, rss*, feed, feeds, nieuwsbrief,
    nyhetsbrev, uutiskirje, infolettre, boletin, boletim, novosti, bulten"""
)

NOTIFIERS = Phrases(
    """notif*, alert*, update*, reminder*, activity, builds, ci, monitor*, cron, jira,
    benachrichtigung*, aviso*, avvisi, melding*, powiadomieni*, bildirim*"""
)

NO_REPLY = Phrases(
    """noreply*, no reply, donotreply*, do not reply, keine antwort, ne pas repondre, nepasrepondre,
    no responder, noresponder, nao responda, naoresponda"""
)

ROLES = Phrases(
    """auto, automat*, mailer, robot, bot, system, billing, invoice*, receipt*, order, orders,
    payment*, statement*, account, accounts, booking*, reservation*, ticket*, shipping, shipment*,
    tracking, delivery, service, offers, deals, marketing, promo*, rechnung*, bestellung*, versand*,
    kundenservice, factur*, fattur*, faktur*, fatura*, commande*, pedido*, ordini, lasku*"""
)

DESKS = Phrases(
    """info, information, contact*, kontakt*, contato, hello, hola, hallo, support, help, team,
    office, admin, mail, post, customer*, client*, kunde*, klant*, care, members*, shop, store"""
)

# Of a list's id, parts that do not say which list it is.
ANY_LIST = Phrases(
    """list, lists, mail, mailman, groups, user, users, dev, devel, announce, discuss, general,
    talk, help, commits, members, all, info"""
)

BRANDS = {name.lower(): name for name in ("GitHub", "GitLab", "LinkedIn", "YouTube", "PayPal")}
