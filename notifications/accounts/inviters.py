"""Who invited whom. An inviter could use the link themselves, so an invited account is not independent of them."""

from collections.abc import Collection

from notifications.accounts.models import Person


def _inviters(person: Person) -> list[Person]:
    return [person.invited_by, *_inviters(person.invited_by)] if person.invited_by else []


def describe_link(person: Person, others: Collection[int]) -> str:
    """Sentences for the record on the invitations that link this person to the others. Empty if none does."""
    pairs = [(person, inviter) for inviter in _inviters(person) if inviter.pk in others]
    pairs += [(other, person) for other in Person.objects.filter(pk__in=others) if person in _inviters(other)]
    return " ".join(f"The account of {guest} goes back to an invitation by {host}." for guest, host in pairs)


def obstacle(person: Person, makers: Collection[int], permission: str, used: Collection[int] = ()) -> str:
    """Why this person may not confirm the work: one of its makers invited them, and someone independent could."""

    def inviting_maker(candidate: Person) -> Person | None:
        return next((inviter for inviter in _inviters(candidate) if inviter.pk in makers), None)

    if host := inviting_maker(person):
        for other in Person.objects.exclude(pk__in=[*makers, *used]).order_by("pk"):
            if other.has_perm(permission) and not inviting_maker(other):
                return (
                    f"{host} worked on this, and your account goes back to their invitation."
                    f" Someone whose account does not, such as {other}, must be the second person."
                )
    return ""
