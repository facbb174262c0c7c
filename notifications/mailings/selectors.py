from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.mailings.models import Mailing


def mailing_named(typed_id: str) -> Mailing:
    if (key := parse_id(typed_id)) and (mailing := Mailing.objects.filter(pk=key).first()):
        return mailing
    raise Refused("There is no mailing with this id. `mailings list` shows them.")
