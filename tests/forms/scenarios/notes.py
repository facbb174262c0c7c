from notifications.ledger.routing import pauses
from tests.forms.support import Scenario, scenario


@scenario("reveal-note")
def reveal_note(world):
    pauses.pause("mail", reason="ada@example.com got it twice", by=world.person("admin").actor)
    return Scenario("operator", "/sending/", "Reveal this note")
