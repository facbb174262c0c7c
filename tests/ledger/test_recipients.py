import pytest

from notifications.core.addresses import recipient_key
from notifications.core.errors import IdOrNumber, Refused
from notifications.ledger import recipients
from notifications.ledger.models import Notice
from notifications.ledger.recipients import find
from tests.world import EMAIL, PHONE

WITH_NINE, WITHOUT_NINE = "+5491123456789", "+541123456789"


def notices(typed, kind=None):
    return set(find(typed, kind).notices.values_list("id", flat=True))


def owner(notice_id):
    keys = Notice.objects.values_list("recipient_id_key", "email_key", "sms_key").get(pk=notice_id)
    return recipients.of_notice(*keys)


def test_an_id_covers_its_addresses_and_an_address_only_itself(world):
    first = world.post(EMAIL, PHONE, recipient_id="Customer-17")
    second = world.post("new@example.com", recipient_id="customer-17")
    without_id = world.post("NEW@example.com")
    world.post("other@example.com", recipient_id="Customer-18")
    person, address = find(" CUSTOMER-17 "), find(EMAIL)
    assert notices("customer-17") == {first, second, without_id}
    assert {text.lower() for text in person.addresses().values()} == {EMAIL, PHONE, "new@example.com"}
    assert (person.recipient_id(), person.label(), person.linked) == ("customer-17", "Id •••-17", [])
    assert notices(EMAIL) == {first}
    assert (address.label(), address.linked) == ("r•••@example.com", [person, find(PHONE)])
    assert owner(without_id) == person


def test_an_address_that_two_ids_share_joins_nobody(world):
    one, two = world.post(EMAIL, PHONE, recipient_id="A"), world.post(EMAIL, recipient_id="B")
    without_id = world.post(EMAIL)
    assert (notices("A"), notices("B"), notices(EMAIL)) == ({one}, {two}, {one, two, without_id})
    assert find("A").shared_keys == {recipient_key(EMAIL)}
    assert find("A").keys == {find("A").key, recipient_key(PHONE)}
    assert find("A").linked == [find("B")]
    assert owner(without_id) == find(EMAIL)


def test_both_forms_of_a_number_are_one_address(world):
    one = world.post(EMAIL, WITH_NINE, recipient_id="A")
    assert notices(WITHOUT_NINE) == {one}
    without_id = world.post("other@example.com", WITHOUT_NINE)
    assert notices("A") == notices(WITH_NINE) == notices(WITHOUT_NINE) == {one, without_id}
    world.post("third@example.com", WITHOUT_NINE, recipient_id="B")
    assert notices("A") == {one}
    assert find("A").own_keys == {recipient_key(EMAIL)}


def test_an_id_that_could_be_a_number_gets_a_question(world):
    by_id = world.post(EMAIL, recipient_id=PHONE)
    with pytest.raises(IdOrNumber):
        find(PHONE)
    by_number = world.post("other@example.com", PHONE)
    assert (notices(PHONE, "id"), notices(PHONE, "address")) == ({by_id}, {by_number})
    # Nothing turns on the answer where the id has no other address than that number.
    own = world.post(None, "+12025550111", recipient_id="+12025550111")
    assert notices("+12025550111") == {own}


@pytest.mark.parametrize("typed", ["", " ", "nobody@", "+1202"])
def test_a_mistyped_address_is_not_taken_for_an_id(world, typed):
    with pytest.raises(Refused):
        find(typed)
