"""The replies are model-written."""

import pytest

from notifications.suppression.replies.classifier import Meaning, classify

CLEAR = """
STOP | stop. | S.T.O.P. | Ｓｔｏｐ | Stop all | STOPALL | unsubscribe | Cancel | END | quit | REVOKE | opt-out | opt out
Please stop | Stop. Thank you | stop please!!! 😡 | 🛑 STOP 🛑 | stop stop stop | STOOOP | Pls stop thx | stop it now
do not text me again | Don’t text me anymore | Please stop all messages | stop sending me these texts
Can you please stop texting me? | Wrong number, stop | Who is this? STOP | STOP. I never signed up for this
Remove me from your list | take me off this list please | I don't want these messages | no more texts
I want to unsubscribe | Please opt me out | I revoke my consent | leave me alone | stop texting me and remove me
I already paid. Stop texting me | I no longer wish to receive these messages | never contact this number again
ARRET | Arrêt | ARRETT | Arrêtez s'il vous plaît | Ne m'envoyez plus de SMS | Merci de ne plus me contacter | STOP merci
Je ne veux plus recevoir de messages | désabonnez-moi | Je souhaite me désinscrire
no más mensajes | BAJA | Alto | PARAR | cancelar | ¡Por favor, no me envíen más mensajes! | Quiero darme de baja
dejen de escribirme | ya no quiero recibir mensajes, gracias
Merci d'arrêter | Merci de cesser de me contacter | Por favor removam meu número | Niet meer sturen aub
STOPP | Bitte keine Nachrichten mehr | Bitte abmelden | Schreiben Sie mir nicht mehr
Ich möchte keine SMS mehr erhalten
SAIR | Pare de me mandar mensagens | Não quero mais receber mensagens | Por favor, parem
Basta messaggi | Non inviatemi più messaggi, grazie | Non voglio più ricevere SMS | Cancellatemi dalla lista
Afmelden aub | Geen berichten meer | Stop met het sturen van berichten | Ik wil geen sms meer ontvangen
СТОП | Не пишите мне больше | Пожалуйста, прекратите присылать сообщения | Отпишите меня от рассылки
توقف | إلغاء الاشتراك | الرجاء التوقف عن إرسال الرسائل | لا ترسلوا لي رسائل | أوقفوا الرسائل من فضلكم
बंद करो | कृपया मुझे मैसेज मत भेजिए | संदेश भेजना बंद करें | message mat bhejo
退订 | TD | 请不要再给我发短信了 | 請停止發送簡訊，謝謝 | 我不想再收到这些短信
配信停止 | 配信停止をお願いします | もうメッセージを送らないでください | 停止してください。
수신거부 | 문자 그만 보내세요 | 더 이상 문자 보내지 마세요 | 수신 거부합니다
Lütfen bana mesaj göndermeyin | Nie wysyłajcie mi więcej wiadomości | Jangan kirim SMS lagi | Đừng nhắn tin cho tôi nữa
Stop texting me I already paid | Stop calling and texting me | Stop the f***ing texts
Please cancel | "Stop. Thank you"
¿Pueden dejar de enviarme mensajes? | Stop texting me, email me instead | Borren mi número | Don't send me these
หยุดส่งข้อความ | הסר | Σταματήστε τα μηνύματα
"""
UNCLEAR = """
Can I stop by tomorrow? | Please stop by tomorrow | Please don't stop | Don't stop texting me | Don't. Stop.
I never said stop | Do not unsubscribe me | I texted "STOP" by mistake | What happens if I reply STOP? | non-stop
Stop the payment | Stop! That's not my payment | Cancel my order | Cancel, I can't make it | the end of the month
I'm at the bus stop | stop and shop | Why did the texts stop? | I don't get your messages | You never text me
Stop texting me at night | If it is not urgent, stop texting me | Stop texting me, just kidding | Who is this? | No
How do I unsubscribe? | Reply STOP to opt out | 🛑 | 1 | I'd rather not hear about this sort of thing
I need to cancel | Can you cancel? | yes cancel | End? | Quiero cancelar | 我要取消 | No more messages? | Keine SMS?
Don't email me, text me | Keine E-Mails mehr bitte | Don't send them, I'll pick them up | Geen sms ontvangen | Red
Liked "Your code is 1234. No more texts? Reply STOP" | A aimé « Votre colis arrive. STOP SMS » | Stop! Wrong address
Don't text me I'm driving | Стоп, это не мой заказ | 停止，我要改地址
N'arrêtez pas | Je ne reçois plus de SMS | L'arrêt de bus | No paren de enviar mensajes | El precio es muy alto
Para mañana | No quiero darme de baja | Bitte nicht abmelden | Ich bekomme keine Nachrichten mehr | Não pare
Non smettete | Niet stoppen | Не останавливайте рассылку | لا تتوقف | बंद मत करो | 请不要停止 | 不要退订 | 我没有收到短信
停止しないでください | 配信停止しないでください | 중지하지 마세요 | Acha kunitumia ujumbe
"""


def each(examples):
    return [text.strip() for line in examples.strip().splitlines() for text in line.split("|")]


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (each(CLEAR), Meaning.STOP),
        ([*each(UNCLEAR), "", " ", "stop " * 1000], Meaning.UNCLEAR),
        (each("START | start. | Unstop | Start please"), Meaning.START),
        (
            each("Thanks | ok, thank you! | YES | HELP | Merci beaucoup | 👍 | 谢谢 | Спасибо"),
            Meaning.HARMLESS,
        ),
    ],
    ids=["clear", "unclear", "start", "harmless"],
)
def test_what_a_reply_means(texts, meaning):
    assert {text: found for text in texts if (found := classify(text)) is not meaning} == {}
