"""The unsubscribe link that ends each optional email, since many mail programs hide the one in its headers."""

import html
from typing import Any

from notifications.content import locales
from notifications.content.engine.layouts import END_OF_BODY

# What previews show in place of a recipient's own link.
SAMPLE_URL = "https://example.com/unsubscribe/"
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
    page = email["html"]
    end = found.start() if (found := END_OF_BODY.search(page)) else len(page)
    email["html"] = page[:end] + link + page[end:]
