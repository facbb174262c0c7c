import pytest

from notifications.content.checks.problems import cautions
from tests.content.documents import document
from tests.content.engine.support import problems, refusal

SAMPLE = {"one": {"a": 1}, "many": ["a", "b"], "rows": [{"a": 1}]}


@pytest.mark.parametrize(
    "printed",
    [
        "one",
        "many",
        "rows | first",
        "rows | join",
        "many | upcase",
        "'a' | append: one",
        "many | default: 'x'",
    ],
)
def test_a_list_or_an_object_cannot_be_printed_bare(printed):
    for part in ("body", "subject", "sms", "html"):
        line, message = refusal(sample=SAMPLE, **{part: f"{{% assign a = 1\n%}}{{{{ {printed} }}}}"})
        assert line == 2
        assert "A list or an object" in message


def test_their_parts_can():
    assert (
        problems("{{ one.a }} {{ many | join: ', ' }} {{ rows | map: 'a' | join }} {{ many.size }}", SAMPLE)
        == []
    )


@pytest.mark.parametrize(
    ("schema", "value", "body", "change"),
    [
        ({"type": ["string", "object"]}, "a", "{{ x }}", "“x” is given"),
        ({"anyOf": [{"type": "string"}, {"$ref": "#/$defs/list"}]}, "a", "{{ x }}", "“x” has 2 items"),
        ({"type": "boolean"}, True, "{% unless x %}[a](/b){% endunless %}", "“x” is false"),
        ({"enum": ["a", "b"]}, "a", "{% case x %}{% when 'a' %}{% else %}&copy;{% endcase %}", "“x” is “b”"),
        ({"type": "string"}, "a", "{% case x %}{% when 'b' %}&copy;{% endcase %}", "“x” is “b”"),
        ({"type": "number"}, 5, "{% if x > 9000 %}[a](/b){% endif %}", "“x” is 9001"),
        ({"type": "array"}, ["a"], "{% for i in x %}{% else %}[a](/b){% endfor %}", "“x” has 0 items"),
        ({"type": "string"}, "a", "{% if x %}{% else %}[a](/b){% endif %}", "“x” is left out"),
        (
            {"type": "array", "items": {"type": "object", "properties": {"on": {"type": "boolean"}}}},
            [],
            "{% for i in x %}{% unless i.on %}[a](/b){% endunless %}{% endfor %}",
            "“x.on” is false",
        ),
    ],
)
def test_the_check_tries_what_the_contract_allows(schema, value, body, change):
    contract = {"properties": {"x": schema}, "$defs": {"list": {"type": "array"}}}
    line, message = refusal(
        f"a\n{body}", contract=contract, samples={"Typical": {"x": value} if value is not None else {}}
    )
    assert line == 2
    assert message.startswith(f"If {change}: ")


def test_among_many_fields_it_reaches_the_one_that_decides_a_branch():
    sample = {f"field{n}": "a" for n in range(200)} | {"last": True}
    assert refusal("a{% unless last %}[a](/b){% endunless %}", sample)[1].startswith("If “last” is false")


def test_but_nothing_that_it_forbids():
    contract = {"properties": {"x": {"type": "number", "maximum": 100}}}
    assert problems("a{% if x > 9000 %}[a](/b){% endif %}", {"x": 5}, contract=contract) == []


def test_data_that_intake_would_refuse_is_a_caution():
    contract = {"properties": {"n": {"type": "integer"}}}
    parts = {"body": "{{ 100 | divided_by: n | money: 'EUR' }}", "sample": {"n": 4}}
    assert problems(**parts, contract=contract) == []
    assert cautions(document(**parts, contract=contract)) == [
        "If “n” is 0: The wording cannot be filled in: a number is divided by zero."
    ]
    contract["properties"]["n"]["minimum"] = 1
    assert cautions(document(**parts, contract=contract)) == []


ROWS = {
    "type": "array",
    "items": {"properties": {"name": {"type": "string"}, "tags": {"$ref": "#/$defs/list"}}},
}


def problems_in_a_rare_branch(body, schema, value):
    contract = {"properties": {"a": {}, "x": schema}, "$defs": {"list": {"type": ["array", "null"]}}}
    sample = {"a": "a"} if value is None else {"a": "a", "x": value}
    return problems(
        "b{% if a contains 'c' and a contains 'd' %}\n" + body + "{% endif %}", sample, contract=contract
    )


@pytest.mark.parametrize(("schema", "value"), [(ROWS, None), ({}, [{"name": "a", "tags": ["b"]}])])
@pytest.mark.parametrize(
    ("body", "is_bare"),
    [
        ("{{ x }}", True),
        ("{{ x | default: 'none' }}", True),
        ("{{ x | first }}", True),
        ("{{ x | join: ', ' }}", True),
        ("{% for row in x %}{{ row.tags }}{% endfor %}", True),
        ("{% assign row = x[0] %}{{ 'Row ' | append: row }}", True),
        ("{% for x in x %}{{ x.name }}{% endfor %}{{ x.first.name }}", False),
        ("{{ x.size }} {{ x | size }} {{ x | map: 'name' | join }} {{ x[0].tags | sort | join }}", False),
    ],
)
def test_what_the_contract_or_a_sample_shows_to_be_a_list_is_refused_in_any_branch(
    schema, value, body, is_bare
):
    found = problems_in_a_rare_branch(body, schema, value)
    assert [(line, "A list or an object" in message) for line, message in found] == [(2, True)] * is_bare


def test_wording_may_tell_a_list_from_a_single_value():
    body = "{% if x[0] %}{{ x | join }}{% else %}{{ x }}{% endif %}"
    assert problems_in_a_rare_branch(body, {"type": ["array", "number"]}, ["a"]) == []


def test_one_fault_hides_no_other_in_its_line():
    found = problems("{{ 150 | divided_by: 60 }} {{ many }} [terms](/terms)", SAMPLE)
    assert len(found) == 3
    for words in ("remainder", "A list or an object", "A link must"):
        assert any(words in message for _, message in found)
