from notifications.content.document import SharedWording
from templates_admin import vocabulary
from tests.content.documents import document


def fields(contract, sample):
    built = vocabulary.build([document(contract=contract, sample=sample)], {}, "en")
    return {field["path"]: field for field in built["fields"]}


def test_nested_fields_come_from_the_contract_or_else_the_sample():
    line = {"properties": {"price": {"type": "number", "format": "money"}, "plan": {"enum": ["a", "b"]}}}
    properties = {
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
        "due": {"type": ["null", "string"], "format": "date"},
        "code": {"type": ["string", "number"]},
        "shop": {},
        "not a name": {},
    }
    found = fields(
        {"$defs": {"line": line}, "properties": properties}, {"shop": {"open": True, "city": "Graz"}}
    )
    assert {path: field["kind"] for path, field in found.items()} == {
        "lines": "list",
        "due": "date",
        "code": "text",
        "shop.open": "answer",
        "shop.city": "text",
        "lines[].price": "money",
        "lines[].plan": "text",
    }
    assert found["lines[].price"]["usage"] == '{{ lines[].price | money: "EUR" }}'
    assert (found["shop.city"]["example"], found["lines[].plan"]["choices"]) == ("Graz", ["a", "b"])


def test_a_contract_that_refers_to_itself_has_an_end():
    contract = {"properties": {"name": {}, **{f"n{n}": {"$ref": "#/$defs/all"} for n in range(9)}}}
    found = fields({**contract, "$defs": {"all": contract}}, {"name": "A"})
    assert {"name", "n8.name"} <= found.keys() and len(found) <= vocabulary.MAX_FIELDS


def test_clauses_are_offered_in_the_language_that_is_typed():
    library = {
        "footer": SharedWording(kind="clause", wording={"es": {"body": "Un\nsaludo"}}),
        "brand": SharedWording(kind="layout"),
    }
    for locale, excerpt in (("es-MX", "Un saludo"), ("de", "(not in this language)")):
        assert vocabulary.build([], library, locale)["clauses"] == [{"key": "footer", "excerpt": excerpt}]
