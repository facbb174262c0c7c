"""How people ask for messages to stop, as regular expressions. The phrases are model-written.

Each is compared with a whole clause, with case, accents and apostrophes ignored. A hyphen counts as a space, and
Chinese, Japanese, Korean and Thai have no spaces.
"""

from typing import NamedTuple


class Language(NamedTuple):
    # They say what should stop, so they count whatever other clauses the reply has.
    requests: tuple[str, ...]
    # They count as the first or the last clause.
    keywords: str
    # They have other meanings, so they count only with nothing but padding beside them.
    alone: str
    # Politeness and emphasis, which is taken out before the rest is compared.
    padding: str
    # Thanks and acknowledgements. They are padding too.
    harmless: str


# In another clause, these may limit a request or take it back.
DOUBTS = (
    "if|unless|except|until|till|kidding|joking|jk|never ?mind|(dont|not|never)( ever| want to)? (stop|unsubscribe)"
    "|(dont|do not|never|not|ever)$|keep (sending|texting|them|these|the)|continue|still want|unstop|start"
    "|driving|for now|only (about|for|the|on|at)|(said|says|say|told \\w+)$|sauf|jusqu\\w+|excepto|salvo|hasta"
    "|außer|falls|wenn|exceto|tranne|behalve|если|кроме|如果|除了|以外"
)
# In another clause, these show that a bare "stop" may be about something other than messages.
DOUBTS_OF_A_KEYWORD = (
    "wait|hold on|keep|mistake|accident\\w*|typo|reply|replied|texted|typed|bus|train|next|last"
    "|pay\\w*|paid|card|transfer\\w*|transaction|charge\\w*|order|deliver\\w*|fraud|account|appointment"
    "|log ?in|password|(wasnt|was not|not) me|paiement|carte|pago|tarjeta|zahlung|karte|pagamento|cartão|carta"
    "|address|date|amount|change|money|refund|invoice|bill|parcel|package|booking|shipment"
    "|commande|virement|pedido|cita|bestellung|überweisung|termin|ordine|bonifico|encomenda|adresse|dirección"
    "|endereço|indirizzo|adres|betaling|bestelling|(заказ|плат[её]ж|оплат|карт|перевод|адрес|доставк)\\w*"
    "|订单|訂單|付款|扣款|转账|轉帳|地址|注文|支払|カード|住所|주문|결제|카드|주소|(ال)?(طلب|دفع|بطاق|تحويل)\\w*"
    "|ऑर्डर|भुगतान|पेमेंट|कार्ड"
)
# With these, a word like "cancel" is an answer or a request about something else, and not the carriers' keyword.
DOUBTS_OF_A_WORD = (
    "want|wish|like|need|can|could|would|will|yes|ok|okay|quiero|deseo|quisiera|pued\\w+|podría\\w*|sí|vale"
    "|quero(?= cancelar)|sim|oui|ja|да|我要|我想|帮我|幫我|好的|أريد"
)
# Words that name one channel. "Message" names neither, and Japanese calls a text a mail.
EMAIL_WORDS = (
    "(e ?)?mail(s|en|ed)?|e ?mailing|mailing(?! list)|newsletters?|correos?|courriels?|письма|邮件|郵件|메일"
)
TEXT_WORDS = "te?xt(s|ed|ing|os?)?|sms\\w*|смс|短信|简讯|簡訊|短訊|문자"

_EN_THING = (
    "((all|any|the|these|those|this|your|ur|of|more|further|future|such|other|stupid|damn|spam|text|sms) ){0,4}"
    "(messages?|msgs?|texts?|txts?|sms|smss|e ?mails?|mails?|notifications?|notices|alerts|reminders|updates"
    "|communications?|contact|spam|newsletters?)"
)
_EN_THINGS = f"(calls (and|or) )?{_EN_THING}( (and|or) (calls|{_EN_THING}))?"
_EN_ME = "(me|us|(this|my) (phone |cell |mobile |e ?mail )?(number|phone|cell|address|e ?mail))"
_EN_WHAT = f"({_EN_THINGS}|these|this|them|those|anything( else)?|(this|that) (stuff|crap|shit|junk)|stuff)"
_EN_END = (
    f"( (to|on|at) {_EN_ME})?( from (you|u|this number|your company))?( (ever )?(again|any ?more|further))?"
    "( about (this|that|it|my account))?( (or|because|cause) (i|im|ill|you|this|it|its|they|else)( .{1,80})?)?"
)
_EN_LIST = (
    "((all|the|this|these|your|ur|of|mailing|text|texting|sms|contact|e ?mail|distribution|call) ){0,4}"
    "(lists?|database|system|service)"
)
_EN_WANT = "((i|we) )?((do not|dont|no longer) (want|wish|need)|(do not|dont) wanna)"
_ES_THINGS = (
    "((más|los|estos|sus|todos|de|ningún|otro|las|estas|el envío) ){0,3}"
    "(mensajes?( de texto)?|ms[jg]s?|sms|textos|correos|notificaciones|avisos|publicidad|nada)( más)?"
)
_FR_THINGS = (
    "((les|ces|vos|tous|de|des|aucun|lenvoi) ){0,3}"
    "d?(messages?|sms|textos?|e ?mails?|mails?|courriels?|notifications)"
)
_DE_THINGS = "((die|diese|alle|ihre|weiteren?) ){0,2}(nachrichten?|sms|e ?mails?|mails|mitteilungen|benachrichtigungen)"
_PT_THINGS = (
    "((mais|as|essas|estas|suas|de|o envio|o recebimento) ){0,3}"
    "(mensagens|mensagem|msgs?|sms|e ?mails?|notificações|nada)"
)
_IT_THINGS = (
    "((più|i|questi|altri|vostri|gli) ){0,3}(messaggi|sms|e ?mail|notifiche|comunicazioni|nulla|niente)"
)
_NL_THINGS = "((de|deze|die|alle) )?(berichten|berichtjes|sms( ?jes|en)?|e ?mails?|mails)"
_RU_THINGS = "((эти|ваши|все|никаких) )?(сообщени[яй]|смс|sms|рассылк[уи]|уведомлени[яй]|письма|спам)"
_AR_THINGS = "((هذه|أي|كل|جميع|المزيد من) )?(ال)?(رسائل|رسائلكم|رسالة|إشعارات)( (ال)?(نصية|أخرى))?"
_HI_THINGS = "((ये|यह|कोई|और|सभी) ){0,2}(मैसेज|मेसेज|संदेश|सन्देश|एसएमएस|sms|messages?|msgs?|sandesh)"
_ZH_THINGS = (
    "(任何|这些|這些|这种|這種|此类|此類|你们的|你們的|所有)?"
    "(短信|简讯|簡訊|短訊|信息|消息|訊息|讯息|通知|邮件|郵件)"
)
_JA_THINGS = (
    "(この|これらの)?(メッセージ|メール|ショートメール|sms|通知|連絡|配信|送信)(の配信|の送信|配信)?[をは]?"
)
_KO_THINGS = "(이런|이)?(문자|문자메시지|메시지|메세지|sms|알림|메일)[를을는]?"

LANGUAGES = {
    "English": Language(
        (
            "(stop|quit|cease)( with)?( calling( me)? (and|or))? (texting|txting|messaging|msging|contacting|e ?mailing"
            f"|mailing|spamming|bothering|harassing|writing)( (and|or) \\w+ing)?( to)?( {_EN_ME})?"
            f"( {_EN_WHAT})?{_EN_END}",
            f"(stop|quit|cease) sending( (to )?{_EN_ME})?( {_EN_WHAT})?{_EN_END}",
            "(stop|cease( and desist)?|cancel|end|discontinue|no more|no further|turn off|enough)"
            f"( with)? {_EN_THINGS}{_EN_END}",
            "(do not|dont|never|no longer)( ever)?( call or)? (text|txt|message|msg|sms|contact|e ?mail|write( to)?)"
            f"( or \\w+)? {_EN_ME}{_EN_END}",
            "(do not|dont) (text|txt|message|contact|e ?mail)( again| any ?more)?",
            f"(do not|dont|never)( ever)? send( {_EN_ME})? ({_EN_THINGS}|any ?more( {_EN_THINGS})?){_EN_END}",
            f"(do not|dont|never)( ever)? send ({_EN_ME} {_EN_WHAT}|{_EN_WHAT} (to {_EN_ME}|again|any ?more)){_EN_END}",
            f"{_EN_WANT}( to)? ((receive|get) )?(any ?more )?{_EN_THINGS}{_EN_END}",
            f"{_EN_WANT}( to)? ((receive|get) {_EN_WHAT}|be (texted|contacted|messaged|e ?mailed)|hear){_EN_END}",
            f"{_EN_WANT} (these|you to (text|message|contact|e ?mail) me|you (texting|contacting) me){_EN_END}",
            f"stop (receiving|getting) {_EN_WHAT}{_EN_END}",
            f"(i want|i would like|id like) {_EN_THINGS} (to stop|stopped)|make {_EN_THINGS} stop",
            f"(remove|take|delete|drop|get) {_EN_ME} (from|off|off of|out of) ({_EN_LIST}|{_EN_THINGS})",
            f"(be )?(removed|taken off)( from)? {_EN_LIST}",
            "(remove|delete|lose) (this|my) (phone )?number|remove me|take me off|leave me alone",
            f"(unsubscribe( {_EN_ME})?|opt( {_EN_ME})? out|opting out)( (from|of))?"
            f" ({_EN_LIST}|{_EN_WHAT}|all|everything)",
            f"unsubscribe {_EN_ME}|opt {_EN_ME} out|(i am|im) (opting out|unsubscribing)|i (opt out|unsubscribe)",
            f"(i )?(hereby )?(revoke|withdraw) (my )?consent( (to|for)( receive)? ({_EN_THINGS}|be contacted))?",
        ),
        "s+t+o+p+( ?all)?|stop (it|this|these|that|them|everything)|make it stop|unsubscribe|unsub|opt ?out",
        "cancel|end|quit( it)?|revoke|remove|no more|unsubcribe|unsuscribe|unsubscibe|stpo|cease and desist"
        "|(do not|dont) send (these|anything( else)?)",
        "pl[sz]|pleas+e*|kindly|just|right now|now|immediately|asap|already|for good|permanently|from now on|at once"
        "|(can|could|would|will) (you|u)( guys)?|i (said|told you to|asked you to|mean it)"
        "|(i am|im) (asking|telling) you to"
        "|i (want|need|would like) you to"
        "|(i want|i wish|i would like|id like|i need) to|hi|hello|hey|sorry|sir|madam|seriously|the fuck"
        "|f(u?c?k| )ing?|effing|freaking|bloody"
        "|(you have the |this is the )?wrong (number|person)|(im |i am )?not interested|no thanks|no thank you"
        "|(good )?bye|(kind |best )?regards|for gods sake|i dont know you",
        "thanks?( you| u)?( (very|so) much| a lot)?|many thanks|thankyou|thx|ty|cheers|ok|okay|k|yes|got it"
        "|received|noted|understood|great|help|info",
    ),
    "Spanish": Language(
        (
            f"(ya )?(no más|basta de|basta ya de|paren?|parar|detener|detengan?|cancelar|cancelen?|stop) {_ES_THINGS}",
            f"(ya )?no (me )?(vuelvan? a )?(envíe[ns]?|mande[ns]?|enviéis|enviar(me)?|mandar(me)?)( {_ES_THINGS}| más)",
            "(ya )?no me (escriba[ns]?|contacte[ns]?|moleste[ns]?|textee[ns]?)( nunca)?( más)?",
            "no (me )?vuelva[ns]? a (escribir|contactar|molestar)(me)?",
            f"(dej|par)(en?|a|ad|ar) de (enviar|mandar|escribir|contactar|molestar)(me)?( {_ES_THINGS})?",
            f"(ya )?no (quiero|deseo)( seguir)?( recibir| recibiendo)? {_ES_THINGS}",
            "(darme|denme|deme|dame|dadme|dar|me doy) de baja( de (la|su|esta) lista)?",
            "(quit|elimin|borr|saqu|sac)(en|e|a|ar)(me| mi número) de (la|su|sus|esta|tu) (listas?|base de datos)",
            "(quit|elimin|borr)(en|e|a|ar) (mi|este) número",
        ),
        "desuscribir(me)?|darse de baja",
        "baja|alto|parar?|paren?|cancelar|basta( ya)?|detener|no más|cancelar( la| mi)? suscripción",
        "por ?favor|porfa|xfa|hola|ahora|(quiero|deseo|quisiera|pueden?|podrían?)(?= d[ae]| cancelar| parar)"
        "|número equivocado|ya$|de ustedes",
        "(muchas )?gracias|vale|sí|recibido|entendido|de acuerdo|ayuda",
    ),
    "French": Language(
        (
            f"(arrête[zr]?|cesse[zr]?|stoppe[zr]?|stop|arrêt)( tous)? {_FR_THINGS}",
            f"(plus|assez) {_FR_THINGS}",
            f"(arrête[zr]?|cesse[zr]?) (de menvoyer|denvoyer)( {_FR_THINGS}| ça)?",
            "(arrête[zr]?|cesse[zr]?) de (mécrire|me (contacter|texter|harceler|déranger))",
            f"(ne )?(menvoyez|menvoie) (plus|pas)( jamais)?( {_FR_THINGS}| rien)?",
            "(ne )?(mécrivez|mécris|me contacte[zs]?|me textez) (plus|pas)( jamais)?",
            f"ne (plus|pas) (me contacter|mécrire|(menvoyer|envoyer|recevoir) {_FR_THINGS})",
            f"(je )?(ne )?(veux|souhaite|désire) (plus|pas) ((recevoir )?{_FR_THINGS}|être contactée?|rien recevoir)",
            "(désabonne|désinscri[sv]e?|retire|supprime|enlève)[zr]? (moi|mon numéro)"
            "( de (la|votre|vos|cette) listes?)?",
            "me (désabonner|désinscrire)|je me (désabonne|désinscris)|laisse[z]? moi tranquille",
        ),
        "arrêtt?|d?arrête[zr]?|désabonne(r|ment)|désinscri(re|ption)|se désabonner",
        "annuler",
        "sil (vous|te) plaît|svp|stp|s v p|merci de|veuillez|prière de|bonjour|maintenant|cordialement"
        "|(je (veux|souhaite|voudrais)|(pouvez|pourriez) vous)(?= me| arr| cess| ne)|immédiatement",
        "merci( beaucoup| bien)?|daccord|oui|(bien )?reçu|aide",
    ),
    "German": Language(
        (
            f"((schicken?|senden?|schickt|sendet|schreiben?)( sie)?( mir)? )?keine {_DE_THINGS}( mehr)?"
            "( an (mich|diese nummer))?( (zu)?(schicken|senden))?",
            f"(ich )?(möchte|moechte|will|wünsche) keine {_DE_THINGS}( mehr)?( von ihnen)?( erhalten| bekommen)?",
            f"(ich )?(möchte|moechte|will) (({_DE_THINGS}|das) )?nicht mehr"
            " (erhalten|bekommen|kontaktiert werden)",
            "(schreiben sie|schreibt?|kontaktieren sie|kontaktiere|kontaktiert) (mir|mich) (nicht|nie)( mehr| wieder)?",
            "nicht mehr (schreiben|anschreiben|kontaktieren|senden|schicken)",
            f"(hören sie|hoeren sie|hört?) auf (mir zu schreiben|mich zu kontaktieren"
            f"|(mir )?{_DE_THINGS} zu (schicken|senden))",
            f"{_DE_THINGS} (stoppen|abbestellen|einstellen)|(stoppen sie|stoppt?) {_DE_THINGS}",
            "(entfernen|löschen|streichen|nehmen) sie (mich|meine nummer)"
            "( (aus|von) (der|ihrer|dem|ihrem) (liste|verteiler))?",
            "mich abmelden|melden sie mich ab|tragen sie mich aus|(lassen sie|lasst?) mich in ruhe",
        ),
        "abmelden|abmeldung|abbestellen|austragen|aufhören|aufhoeren|(hören sie|hört?)( damit)? auf",
        "stoppen|ende|halt|schluss( damit)?",
        "bitte|hallo|sofort|jetzt|endlich|ich (möchte|will)(?= mich)|mfg",
        "danke( schön| sehr)?|dankeschön|vielen dank|ja|alles klar|hilfe",
    ),
    "Portuguese": Language(
        (
            f"(parem?|para|parar|deixem?) de (me )?(enviar|mandar|escrever|contac?tar|incomodar)( me)?( {_PT_THINGS})?",
            f"não (me )?(enviem?|mandem?|manda|enviar|mandar)( {_PT_THINGS}| mais)",
            "não me (escrevam?|contac?tem?|incomodem?)( mais)?",
            f"(eu )?não (quero|desejo)( mais)?( receber)? {_PT_THINGS}|não quero (mais receber|receber mais)",
            f"(chega de|sem mais|parem?( com)?|parar|cancelar) {_PT_THINGS}",
            "(me )?(tirem?|tira|removam?|retirem?|excluam?)( me|( o)? meu número)? d(a|essa|esta)( sua| vossa)? lista",
            "(removam?|remover|excluam?|excluir|tirem?|descadastr(em?|ar))( o)? meu número",
            "sair da lista|me descadastr(e|em|ar|a)",
        ),
        "descadastrar|descadastro",
        "sair|parem?|chega|cancelar( a)? (inscrição|subscrição)",
        "por favor|pfv?r?|favor|olá|oi|agora|quero(?= sair| me| cancelar)",
        "(muito )?obrigad[oa]|valeu|sim|recebido|ajuda",
    ),
    "Italian": Language(
        (
            f"non (mi )?(invia|manda)(te|re)?(mi)? {_IT_THINGS}",
            "non (mi )?(scrive|contatta|disturba)(te|re|r)(mi)?( mai)?( più)?",
            f"(smett(ete|i)(la)?|smetta|basta) (di )?(inviar|mandar|scriver|contattar)(mi|e)( {_IT_THINGS})?",
            f"(basta( con)?|stop( ai)?|niente|interrompete) {_IT_THINGS}",
            f"non (voglio|desidero)( più)? ((ricevere )?{_IT_THINGS}|essere contattat[oa])",
            "(cancella|rimuove|rimuovi|toglie|togli|elimina)(te)?(mi| il mio numero)( dalla( vostra)? lista)?",
        ),
        "disiscri(vimi|vetemi|vermi|viti|zione)|annulla(re)? l?iscrizione",
        "basta|annulla|smett(ete|i)la|ferma(te)?",
        "per (favore|piacere|cortesia)|vi prego( di)?|ciao|buongiorno|subito|(voglio|vorrei)(?= dis)",
        "grazie( mille)?|va bene|sì|ricevuto|aiuto",
    ),
    "Dutch": Language(
        (
            f"(stuur (mij|me)|ik wil) geen {_NL_THINGS}( meer)?( ontvangen)?",
            f"geen {_NL_THINGS} (meer|(meer )?sturen)",
            f"(stop|stoppen|hou op|houd op) met ((het )?sturen( van {_NL_THINGS})?"
            f"|(mij |me )?{_NL_THINGS}( te)?( sturen)?)",
            f"(ik wil )?{_NL_THINGS} niet meer (ontvangen|krijgen|sturen)",
            f"stop {_NL_THINGS}|(sms|bericht|mail) (mij|me) niet meer|stuur (mij|me) niets meer",
            "niet meer (sturen|sms ?en|mailen)",
            "neem geen contact( meer)? met (mij|me) op|laat (mij|me) met rust|meld (mij|me) af|schrijf (mij|me) uit",
            "(haal|verwijder) (mij|me|mijn nummer) (van|uit) (de|jullie|uw|deze) lijst",
        ),
        "((mij|me) )?(afmelden|uitschrijven)",
        "stoppen|houd? op",
        "alstublieft|alsjeblieft|aub|svp|graag|hallo|nu|ik wil(?= m| af| uit)",
        "bedankt|dank (je|u)( wel)?|dank[ju]e?wel|ja|prima",
    ),
    "Russian and Ukrainian": Language(
        (
            "(больше )?не (надо |нужно )?((мне|больше) ){0,2}(пишите|пиши|писать|беспокойте)"
            "( (мне|меня|сюда|больше)){0,2}",
            "(больше )?не (надо |нужно )?(мне )?(присыла|отправля)(йте|й|ть)( (мне|больше|ничего)){0,3}"
            f"( {_RU_THINGS})?( больше)?|не шлите( (мне|больше)){{0,2}}( {_RU_THINGS})?",
            "(прекрати(те|ть)?|перестань(те)?|хватит)( мне)? (писать|присылать|отправлять|слать|спамить)"
            f"( мне)?( {_RU_THINGS})?",
            f"(прекрати(те|ть)|останови(те|ть)|отключи(те|ть)|отмени(те|ть)|хватит) {_RU_THINGS}",
            f"(я )?(больше )?не хочу( больше)? получать( от вас)? {_RU_THINGS}",
            f"(отпиши(те)? меня|отписаться|отказаться|отказываюсь) от {_RU_THINGS}|отпиши(те)? меня",
            "(удалите|уберите|исключите) (меня|мой номер)( из( вашей| вашего)? (рассылки|списка|базы))?",
            "(більше )?не (пишіть|надсилайте)( (мені|більше|повідомлення|повідомлень|смс)){0,3}",
        ),
        "стоп|отписаться|отписка|відписатися",
        "хватит|прекратите|отмена|остановить|досить",
        "пожалуйста|пож|прошу|будь ласка|здравствуйте|немедленно|(я )?хочу(?= от)",
        "спасибо|благодарю|хорошо|да|ок|понятно|дякую",
    ),
    "Arabic": Language(
        (
            f"(توقف|توقفوا|التوقف|كفوا) عن (إرسال {_AR_THINGS}|الإرسال|مراسلتي|المراسلة)( لي| إلي)?",
            f"(أوقف|أوقفوا|إيقاف|وقف|وقفوا|إلغاء|كفى|كفاية) ((إرسال )?{_AR_THINGS}|الإرسال)",
            f"(لا (ترسل|ترسلوا|تبعث|تبعثوا|تبعت)|عدم إرسال)( لي| إلي|لي)?( {_AR_THINGS})?( مرة أخرى| بعد الآن| مجددا)?",
            "لا (تراسلني|تراسلوني|تتصلوا بي|تتواصلوا معي)( مرة أخرى| بعد الآن| مجددا)?",
            f"لا (أريد|أرغب في|أرغب ب) ?((تلقي|استلام|استقبال) )?{_AR_THINGS}( منكم)?( بعد الآن)?",
            "(احذف|احذفوا) رقمي( من القائمة)?",
        ),
        "توقف|توقفوا|إيقاف|ستوب|(إلغاء|ألغ|ألغوا) (الاشتراك|اشتراكي)",
        "إلغاء|قف|كفى|أوقف|وقف|التوقف|لغو",
        "من فضلكم?|لو سمحتم?|الرجاء|رجاء|أرجوكم?|أرجو|يرجى|مرحبا|فورا|أريد(?= إلغاء| إيقاف)",
        "شكرا( لكم?| جزيلا)?|نعم|حسنا|تمام",
    ),
    "Hindi": Language(
        (
            f"{_HI_THINGS}( भेजना| करना| bhejna| karna)? (बंद|बन्द|bandh?)"
            " (कर(ो|ें|े|िए| दो| दें| दीजिए)|कीजिए|kar(o|e|en|ein|iye| do))",
            f"{_HI_THINGS} (मत|न|ना|नहीं|mat|na) (भेज(ो|ें|े|िए|ना)|कर(ो|ें|े|िए|ना)|bhej(o|e|en|iye|na)|kar(o|e|en|na))",
            f"{_HI_THINGS} (नहीं चाहिए|nahin? chahiye|रोक(ो|ें|िए| दो))|(मत भेज(ो|िए)|mat bhejo|भेजना बंद कर(ो|ें))",
        ),
        "स्टॉप|अनसब्सक्राइब( करें)?|(बंद|बन्द) (कर(ो|ें|े|िए| दो| दें)|कीजिए)|bandh? kar(o|e| do)",
        "बंद|रोक(ो|ें|िए)|रुको|रुकें|सदस्यता (रद्द|समाप्त) करें",
        "कृपया|प्लीज़?|मुझे|अब|दोबारा|फिर से|आगे से|जी|mujhe|kripya|ab|dobara",
        "धन्यवाद|शुक्रिया|ठीक है|हाँ|dhanyavaa?d|shukriya",
    ),
    "Chinese": Language(
        (
            f"(不要|别|別|勿|不用|唔好)再?((给|給|向)我)?再?(发送|發送|发|發|传送|傳送|传|傳)({_ZH_THINGS})?((给|給)我)?了?",
            "(不要|别|別|勿)再?(联系|聯繫|聯絡|联络|打扰|打擾|骚扰|騷擾)我?了?",
            f"停止((给|給|向)我)?((发送|發送|发|發|傳送|推送|接收)({_ZH_THINGS})?|{_ZH_THINGS})((给|給)我)?",
            f"我?(不想|不要|不希望|拒绝|拒絕)再?(收到|接收|收){_ZH_THINGS}了?|(退订|退訂|拒收|取消){_ZH_THINGS}",
            "(把|将|將)我(的号码|的號碼)?(从|從)(名单|名單|列表)[中里]?(删除|刪除|移除)",
        ),
        "退订|退訂|取消订阅|取消訂閱|停止|拒收",
        "td|取消|停",
        "请你们|請你們|请你|請你|请|請|麻烦|麻煩|拜托|你好|您好|以后|以後|立即|马上|(我要|我想|帮我|幫我)(?=退|取消)|吧",
        "谢谢你?|謝謝你?|多谢|多謝|好的|收到了?$|知道了",
    ),
    "Japanese": Language(
        (
            f"({_JA_THINGS})?(送らないで|送ってこないで|送信しないで|配信しないで|連絡しないで|送るな|送るのを(やめて|止めて))",
            f"{_JA_THINGS}(停止|中止|解除)(して|します|する)?|{_JA_THINGS}(止めて|とめて|やめて|しないで|不要|いりません|いらない)",
            f"{_JA_THINGS}(送るのを(やめて|止めて)|受け取りたくない|受け取りたくありません)",
        ),
        "停止(して)?|ストップ(して)?|受信拒否|(登録|購読)を?解除(して)?",
        "解除|やめて|止めて|中止",
        "ください|下さい|を?お願い(します|いたします|致します)?|を?希望(します)?|ほしい|欲しい|です|もう|今後は?|二度と"
        "|これ以上|私に|すみません",
        "ありがとう(ございます|ございました)?|了解(です|しました)?|はい|承知しました",
    ),
    "Korean": Language(
        (
            f"({_KO_THINGS})?(보내지|전송하지|발송하지|연락하지)(마|마세요|마십시오|말아|마라)|{_KO_THINGS}하지(마|마세요|말아)",
            f"({_KO_THINGS})?그만보내(세요)?|{_KO_THINGS}(발송|전송|수신)?[을를]?(그만|중지|중단|거부)(해|합니다|하세요)?",
            f"{_KO_THINGS}(받고싶지않(아요|습니다)|받기싫어요)",
        ),
        "(수신거부|수신을거부|수신중지|구독취소|구독해지)(해|합니다|할게요|요청)?",
        "(중지|중단|그만|거부|스톱|정지)(해|하세요)?",
        "주세요|주십시오|줘요?|제발|부탁(드립니다|합니다|해요)|더이상|다시는|앞으로|이제|저에게|저한테|좀",
        "감사합니다|고맙습니다|알겠습니다|^네$",
    ),
    "Turkish": Language(
        (
            "(mesaj|sms)(lar)?ı? (gönder|at|yolla)(meyin|mayın|me|ma|meyiniz|meyi (bırakın|durdurun))",
            "(mesaj|sms) (almak )?istemiyorum|mesajları durdur(un)?|listeden çıkar(ın)?",
        ),
        "abonelikten çık(mak istiyorum)?",
        "iptal|dur|durdur(un)?|ret",
        "lütfen|bana|beni|artık|bir daha",
        "teşekkürler|teşekkür ederim|tamam|evet",
    ),
    "Polish": Language(
        (
            "nie (wysyłaj(cie)?|wysyłać|pisz(cie)?|pisać)"
            "( (mi|do mnie|więcej|już|tych|żadnych|wiadomości|sms( ?ów| ?y)?)){1,4}",
            "nie chcę( (więcej|już|otrzymywać|dostawać|tych|żadnych)){0,4} (wiadomości|sms( ?ów)?)",
            "przesta(ń|ńcie|ć) (do mnie )?(pisać|wysyłać)( mi| do mnie)?( wiadomości| sms ?y)?"
            "|wypisz(cie)? mnie( z listy)?|rezygnuję z (wiadomości|sms( ?ów)?|powiadomień)",
        ),
        "",
        "rezygnuję|rezygnacja|wypisz|koniec",
        "proszę",
        "dziękuję|dzięki|tak",
    ),
    "Swedish, Danish and Norwegian": Language(
        (
            "(sluta|slutt å|stop med at) (skicka|sende|smsa)( (meg|mig))?"
            "( sms| meddelanden| meldinger| beskeder)?( till? (mig|meg))?",
            "(skicka )?(inga fler|ikke flere|ingen flere) (sms|meddelanden|meldinger|beskeder)",
        ),
        "avregistrera( mig)?|afmeld( mig)?|avmeld( meg)?",
        "sluta|slutt|avsluta|stoppa",
        "snälla|venligst|vennligst",
        "tack|takk?",
    ),
    "Indonesian and Malay": Language(
        (
            "(jangan|berhenti|stop) (kirim|kirimi|mengirim|mengirimi|hantar|sms|hubungi)"
            "( (saya|pesan|mesej|sms|lagi|ke)){1,4}",
        ),
        "berhenti( berlangganan)?|unreg",
        "batal|hentikan",
        "tolong|mohon|sila",
        "terima kasih|makasih",
    ),
    "Vietnamese": Language(
        ("(đừng|ngừng|dừng|không) (gửi( tin nhắn| tin| sms)?|nhắn tin)( cho tôi)?( nữa)?",),
        "hủy đăng ký",
        "hủy|từ chối|dừng lại",
        "vui lòng|làm ơn|xin|hãy",
        "cảm ơn",
    ),
    "Thai": Language(
        ("(หยุด|อย่า|เลิก|ไม่ต้อง)ส่ง(ข้อความ|sms)?(มา)?(อีก)?(แล้ว)?|ยกเลิก(การ)?(รับ)?(ข้อความ|sms)",),
        "",
        "หยุด|ยกเลิก",
        "กรุณา|โปรด|ครับ|ค่ะ|นะ",
        "ขอบคุณ(ครับ|ค่ะ)?",
    ),
    "Greek, Hebrew, Bengali and Urdu": Language(
        (
            "(μη|μην) (μου )?(στέλνετε|ξαναστείλετε)( άλλα)?( μηνύματα)?"
            "|σταματήστε (τα μηνύματα|να (μου )?στέλνετε( μηνύματα)?)",
            "(תפסיקו|הפסיקו|להפסיק|אל) (לשלוח|תשלחו)( לי)?( יותר)?( הודעות)?|(הסר|הסירו|תסירו) אותי( מהרשימה)?",
            "(মেসেজ|এসএমএস|বার্তা) (পাঠাবেন না|(পাঠানো )?বন্ধ করুন)",
            "(میسج|پیغام|پیغامات) (مت بھیجیں|نہ بھیجیں|(بھیجنا )?بند کریں)",
        ),
        "στοπ|הסר|הסרה",
        "σταματήστε|διαγραφή|עצור|বন্ধ( করুন)?|بند کریں",
        "παρακαλώ|בבקשה|נא|দয়া করে|আমাকে|আর|براہ کرم|مجھے",
        "ευχαριστώ|תודה|ধন্যবাদ|شکریہ",
    ),
}
