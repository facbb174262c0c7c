import json

import pytest

from notifications.content.checks.problems import find_problems, optional_but_needed
from notifications.core.errors import Refused
from tests.content.documents import document

BODY = "wording.en.email.body"


@pytest.mark.parametrize(
    ("content", "part", "line", "words"),
    [
        (document("a\n\n{% if name %}b{% endfor %}"), BODY, 3, "not valid Liquid"),
        (document("a\nDear {{ name"), BODY, 2, "Liquid"),
        (document("{% if name %}\n{{ name | }}{% endif %}"), BODY, 2, "not valid Liquid"),
        (document("a\n{% if name == %}b{% endif %}"), BODY, 2, "not valid Liquid"),
        (document("a\nDear {name}"), BODY, 2, "double braces"),
        (document("a\n[terms](example.com/terms)"), BODY, 2, "A link must"),
        (document("a\n{{ name | date: \"d 'de' MMMM YYYY\" }}"), BODY, 2, "Write the year as y"),
        (document("a\n" + "{{" * 99), BODY, 2, "never closed"),
        (document("a\n{{ 5 | money }}"), BODY, 2, "currency code"),
        (document("a\n{{ surname }}"), BODY, 2, "“surname” is not a field"),
        (document("a\n{{ name | shout }}"), BODY, 2, "no filter"),
        (document("a\nb\n{{ name | date }}"), BODY, 3, "With sample “Typical”"),
        (document("a\n{% for i in (1..99999) %}x{% endfor %}"), BODY, 2, "over 10,000"),
        (document("a\n{% for i in (1..9999) %}" + "x" * 99 + "{% endfor %}"), BODY, 2, "output is over"),
        (document("a\n[b]({{ name }})"), BODY, 2, "A link must"),
        (document("a\nb\u200bc"), BODY, 2, "hidden character, U+200B"),
        (document("a\nb\u202ec"), BODY, 2, "direction-changing"),
        (document("a\nb&#x202e;c"), BODY, 2, "direction-changing"),
        (document(html="<p>\n{{ other }}"), "wording.en.email.html", 2, "“other”"),
        (document(layout="{{ content }}\n{{ name }}"), "layout", 2, "cannot hold data"),
        (document(sms="a" * 1601), "wording.en.sms.body", 1, "1,601 characters"),
        (document(sms="ж" * 700), "wording.en.sms.body", 1, "11 segments"),
        (
            document(wording={"en": {"sms": {"body": "a"}}, "es": {}}),
            "wording.es.sms.body",
            None,
            "no sms wording",
        ),
        (document(contract={"properties": {"name": {"type": "number"}}}), "samples", None, "data.name"),
        (document(contract={"properties": {"name": {"type": "word"}}}), "contract", None, "JSON Schema"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_problem_points_at_its_line(content, part, line, words):
    [problem] = find_problems(content)
    assert (problem.part, problem.line) == (part, line)
    assert words in problem.message


@pytest.mark.parametrize(
    ("locale", "text"),
    [
        ("en", "👩🏽\u200d💻 ❤\ufe0f 1\ufe0f\u20e3"),
        ("fa", "می\u200cخواهم"),
        ("he", "שלום\u200f!"),
        ("fr", "Oui\u202f!"),
    ],
)
def test_invisible_characters_that_spelling_needs_are_allowed(locale, text):
    assert find_problems(document(wording={locale: {"sms": {"body": text}}}, default_locale=locale)) == []


def test_an_optional_field_that_the_wording_needs_is_named():
    content = document(
        "{{ a }} {{ b | default: 'x' }} {% if c %}{{ c }}{% endif %}", sample=dict.fromkeys("abc", "x")
    )
    assert optional_but_needed(content) == ["a"]


def test_so_is_one_that_only_a_translation_needs():
    wording = {"en": {"sms": {"body": "{{ name | default: 'you' }}"}}, "de": {"sms": {"body": "{{ name }}"}}}
    assert optional_but_needed(document(wording=wording)) == ["name"]


def test_a_document_that_cannot_be_stored_whole_is_refused():
    with pytest.raises(Refused, match="two spellings"):
        document(wording={"es-MX": {}, "es_mx": {}})
    with pytest.raises(Refused, match="recursion limit"):
        document(sample={"name": json.loads("[" * 220 + "]" * 220)})


def test_line_ends_do_not_change_the_hash():
    assert document("a\r\nb\r\n").hash == document("a\nb").hash != document("a b").hash
