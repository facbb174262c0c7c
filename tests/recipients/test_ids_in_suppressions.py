from django.urls import reverse

from notifications.suppression import selectors
from tests.world import EMAIL, PHONE

NOTE = ("--note", "They asked.")


def suppressed():
    return {address for _, address in selectors.with_addresses(list(selectors.active()))}


def test_an_id_stands_for_its_addresses_in_commands_and_the_api(world, command):
    world.post(EMAIL, PHONE, recipient_id="C-1")
    assert "Suppressed: 2." in command("suppressions", "add", "c-1", "--reason", "opt_out", *NOTE)[1]
    assert suppressed() == {EMAIL, PHONE}
    assert len(command("suppressions", "show", "C-1")[1].splitlines()) == 2
    assert "no notice has it as its recipient id" in command("suppressions", "show", "C-2")[1]
    assert len(world.call("suppressions/search", {"recipient_id": "C-1"}).json()["items"]) == 2
    assert world.call("suppressions/search", {"recipient_id": "C-2"}).json()["items"] == []
    assert world.call("suppressions/search", {}).status_code == 422
    lift = {"recipient_ids": ["C-1"], "note": "They asked."}
    assert world.call("suppressions/lift", lift | {"recipient_ids": [PHONE]}).status_code == 422
    assert world.call("suppressions/lift", lift).status_code == 200
    assert suppressed() == set()


def test_an_id_does_not_lift_what_may_be_someone_elses_request(world, command):
    world.post(recipient_id="C-1")
    world.post(recipient_id="C-2")
    command("suppressions", "add", EMAIL, "--reason", "opt_out", *NOTE)
    assert "shares an address" in command("suppressions", "lift", "C-1", *NOTE)[1]
    assert EMAIL in command("suppressions", "show", "C-1")[1]
    assert suppressed() == {EMAIL}


def test_the_form_asks_whether_an_id_or_a_number_is_meant(world, command):
    world.post(recipient_id=PHONE)
    operator = world.browser("operator")

    def add(addresses, **more):
        fields = {"addresses": addresses, "reason": "opt_out", "scope": "all", "note": "They asked."}
        return operator.post(reverse("add-suppressions"), fields | more).text

    assert "Which do you mean?" not in operator.get(reverse("add-suppressions")).text
    assert "Which do you mean?" in add(f"+12025550111\n{PHONE}")
    assert "--as id" in command("suppressions", "add", PHONE, "--reason", "opt_out", *NOTE)[1]
    assert suppressed() == set()
    # The answer is not kept once the question is gone.
    assert 'value="id"' not in add("nobody@", meant_as="id")
    add(f"+12025550111\n{PHONE}", meant_as="id")
    assert suppressed() == {"+12025550111", EMAIL}
