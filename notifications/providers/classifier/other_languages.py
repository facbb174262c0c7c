"""What servers say in other languages. Patterns match anywhere, with or without accents."""

SENDER = (
    r"(?:absender|expéditeur|émetteur|remitente|remetente|mittente|afzender|nadawc|отправител)[^.]{0,40}"
    r"(?:unbekannt|ungültig|inconnu|invalid|desco|sconosciut|onbekend|nieznan|не найден|не существует"
    r"|nicht|non valid|no existe|não existe|n'existe)",
    r"(?:送信者|送信元|差出人)[^。]{0,20}(?:不明|不正|存在しません|見つかりません)",
    r"(?:发件人|寄件者)[^。]{0,12}(?:不存在|无效|無效)",
)

FULL = (
    r"postfach[^.]{0,40}voll|speicher(?:platz|volumen)|kontingent",
    r"bo[iî]te[^.]{0,50}(?:pleine|saturée)",
    r"buzón[^.]{0,40}lleno|cuota",
    r"caixa[^.]{0,40}cheia|cota excedida",
    r"(?:casella|cassetta)[^.]{0,40}piena",
    r"(?:postbus|postvak|mailbox)[^.]{0,30} vol\b",
    r"skrzynka[^.]{0,30}pełna",
    r"(?:brevlåda|postkasse)[^.]{0,30}(?:full|fuld)",
    r"переполнен|превышена квота|недостаточно места",
    r"容量|(?:メール|受信)ボックス[^。]{0,12}(?:いっぱい|一杯)",
    r"邮箱[^。]{0,6}满|信箱[^。]{0,6}滿|空间不足",
    r"(?:사서함|편지함|메일함)[^.]{0,12}(?:가득|꽉)|용량",
)

DISABLED = (
    r"(?:postfach|konto|benutzer)[^.]{0,40}(?:deaktiviert|gesperrt|inaktiv)",
    r"(?:compte|boîte)[^.]{0,40}(?:désactiv|suspendu|inacti|bloqué)",
    r"(?:cuenta|conta|buzón|caixa)[^.]{0,40}(?:suspend|suspens|inac?tiv|desac?tivad|bloquead)",
    r"(?:casella|utente)[^.]{0,40}(?:disattivat|sospes|disabilitat)",
    r"(?:ящик|аккаунт|пользователь)[^.]{0,40}(?:заблокирован|отключ)",
    r"(?:利用|アカウント)[^。]{0,8}(?:停止|休止|無効)",
    r"(?:帐号|账号|用户|邮箱)[^。]{0,8}(?:冻结|停用|禁用)",
    r"휴면",
)

POLICY = (
    r"als spam|comme (?:spam|indésirable)|como spam|come spam|спам",
    r"liste noire|lista negra|schwarzen liste|черн\w{2} спис",
    r"zu groß|trop volumineux|demasiado grande|troppo grande|слишком больш",
    r"迷惑メール|受信拒否|サイズ[^。]{0,12}(?:超|大き)|投稿する権限",
    r"垃圾邮件|垃圾郵件|黑名单",
    r"스팸|수신 ?거부",
)

NO_MAILBOX = (
    r"(?:benutzer|empfänger|adresse|postfach)[^.]{0,60}"
    r"(?:unbekannt|existiert nicht|nicht (?:gefunden|vorhanden|bekannt|aufgeführt)|ungültig)",
    r"(?:unbekannte|ungültige)[rs]? (?:benutzer|empfänger|(?:e-mail-)?adresse)",
    r"(?:utilisateur|destinataire|adresse|boîte)[^.]{0,60}"
    r"(?:inconnu|introuvable|inexistant|invalide|n'existe pas|non trouvé|non recensé)",
    r"(?:usuario|destinatario|dirección|buzón|cuenta|endereço|conta|caixa)\b[^.]{0,60}"
    r"(?:desconocid|desconhecid|inexistente|inválid[oa]|(?:no|não) (?:existe|(?:se |foi )?encontr))",
    r"(?:utente|destinatario|indirizzo|casella)[^.]{0,60}"
    r"(?:sconosciut|inesistente|non (?:esiste|trovat|valid))",
    r"onbekende (?:gebruiker|ontvanger)",
    r"(?:gebruiker|ontvanger|adres)\b[^.]{0,60}(?:onbekend|bestaat niet|niet gevonden)",
    r"(?:użytkownik|adres|konto|skrzynka)[^.]{0,60}nie istnieje|nie ma takiego|nieznany (?:użytk|adresat)",
    r"(?:uživatel|adresa|schránka)[^.]{0,60}neexistuje",
    r"(?:okänd|ukjent|ukendt) (?:användare|mottagare|bruker|mottaker|bruger|modtager)",
    r"tuntematon (?:käyttäjä|vastaanottaja)",
    r"(?:kullanıcı|alıcı)[^.]{0,40}bulunamadı",
    r"(?:пользовател|адрес|ящик|получател)[^.]{0,60}(?:не найден|не существует|неизвест)",
    r"нет такого|(?:неизвестный|несуществующий) (?:пользователь|адрес|получатель|ящик)",
    # A following か offers the missing address as only one of several causes.
    r"(?:ユーザ|アドレス|宛先|あて先|アカウント|ホスト|ドメイン)[^。]{0,60}"
    r"(?:見つかりません|存在しません|存在しない(?!か)|不明です)|宛先不明|ユーザー?不明",
    r"(?:ディレクトリ|アドレス帳)(?:のリスト)?には?(?:ありません|見つかりません|リストされていません)",
    r"(?:用户|用戶|邮箱|信箱|收件人|地址|帐号|账号|域名)[^。]{0,12}不存在|查无此|查無此",
    r"(?:사용자|수신자|주소|계정)[^.]{0,20}(?:존재하지 않|찾을 수 없)"
    r"|존재하지 않는 (?:사용자|주소|계정|메일)",
)
