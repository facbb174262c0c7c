"""The unsubscribe link that ends each optional email, since many mail programs hide the one in its headers."""

import html
import re
from typing import Any

from notifications.content import locales

# What previews show in place of a recipient's own link.
SAMPLE_URL = "https://example.com/unsubscribe/"
_END_OF_BODY = re.compile(r"</body\s*>|\Z", re.IGNORECASE)
_WORDS = {
    "ar": "إلغاء الاشتراك",
    "cs": "Odhlásit odběr",
    "da": "Afmeld",
    "de": "Abbestellen",
    "en": "Unsubscribe",
    "es": "Darse de baja",
    "fi": "Peruuta tilaus",
    "fr": "Se désabonner",
    "it": "Annulla l'iscrizione",
    "ja": "配信停止",
    "ko": "수신 거부",
    "nb": "Meld deg av",
    "nl": "Afmelden",
    "pl": "Wypisz się",
    "pt": "Cancelar inscrição",
    "ru": "Отписаться",
    "sv": "Avsluta prenumerationen",
    "tr": "Abonelikten çık",
    "uk": "Відписатися",
    "zh": "退订",
    "zh-Hant": "取消訂閱",
}


def add_link(email: dict[str, Any], url: str, locale: str) -> None:
    word = _WORDS[locales.closest(locale, tuple(_WORDS)) or "en"]
    link = f'<p style="text-align:center;font-size:14px"><a href="{html.escape(url)}">{word}</a></p>'
    email["text"] += f"\n{word}: {url}\n"
    email["html"] = _END_OF_BODY.sub(lambda end: link + end[0], email["html"], count=1)
