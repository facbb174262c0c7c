import pytest
from hypothesis import given
from hypothesis import strategies as st

from templates_admin.comparison import documents, word_diff
from templates_admin.comparison.compatibility import breaking_changes
from tests.content.documents import document

TEXTS = st.text("ab 1.,\n<語", max_size=40)


@given(TEXTS, TEXTS)
def test_a_diff_holds_both_texts_whole(before, after):
    pieces = word_diff.compare(before, after)
    assert "".join(text for kind, text in pieces if kind != "added") == before
    assert "".join(text for kind, text in pieces if kind != "removed") == after


def test_a_diff_marks_whole_words_and_escapes_them():
    marked = word_diff.as_html(word_diff.compare("Pay <b> 1,250.50 now", "Pay <b> 1,350.50 now"))
    assert marked == "Pay &lt;b&gt; <del>1,250.50</del><ins>1,350.50</ins> now"


def test_a_diff_parts_no_letter_from_its_vowel_sign():
    assert (
        word_diff.as_html(word_diff.compare("1 मार्च से", "1 अप्रैल से")) == "1 <del>मार्च</del><ins>अप्रैल</ins> से"
    )
    assert word_diff.as_html(word_diff.compare("ดี", "ดู")) == "<del>ดี</del><ins>ดู</ins>"


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"sender": {"address": "other@example.com"}}, "Sender's address"),
        ({"layout": "<div>{{ content }}</div>"}, "Layout"),
        ({"policy": {"on_unknown": "resend"}}, "Delivery policy"),
        ({"policy": {"on_failure": "stop"}}, "Policy settings"),
        ({"approvers": 2}, "Delivery policy"),
        ({"html": "<p>a</p>"}, "Own HTML part (English)"),
        ({"contract": {"type": "object", "properties": {"name": {"maxLength": 3}}}}, "Data fields"),
    ],
)
def test_everything_under_the_hash_is_compared(change, part):
    assert part in dict(documents.compare(document(), document(**change)).parts)


def test_no_change_hides_behind_a_language_of_the_same_name():
    def worded(text):
        return document(wording={"zh-TW": {"sms": {"body": text}}, "zh-Hant-TW": {"sms": {"body": "a"}}})

    [(_, change)] = documents.compare(worded("a"), worded("b")).parts
    assert change == "<del>a</del><ins>b</ins>"


def test_changed_links_are_listed_apart():
    changes = documents.compare(
        document("[a](https://example.com/a)."), document("[a]({{ name }}) https://example.org.")
    )
    assert [link for link, _ in changes.links_added] == ["https://example.org", "{{ name }}"]
    assert changes.links_removed == [("https://example.com/a", "Email body (English)")]


@pytest.mark.parametrize(
    ("part", "typed", "sent"),
    [
        *(
            (
                part,
                typed.replace("URL", "https://example.com/?lang=en&region=mx&currency=MXN"),
                "?lang=en&region=mx&currency=MXN",
            )
            for part, typed in (
                ("body", "[a](URL)"),
                ("body", "See URL."),
                ("sms", "URL"),
                ("html", '<a href="URL">'),
            )
        ),
        ("body", "[a](https://example.com/?a=1&amp;b=2)", "?a=1&b=2"),
        ("html", "<a href='https://example.com/?a=1&amp;b=2&copy=3'>", "?a=1&b=2&copy=3"),
        ("sms", "https://example.com/?a=1&amp;b=2", "?a=1&amp;b=2"),
        ("body", "[a](https://example.com/Act_(2027).)", "Act_(2027)."),
        ("body", "[a](<https://example.com/a b>)", "a b"),
        (
            "html",
            '<a href="https://example.com/{% if name == "a" %}b{% endif %}">',
            '{% if name == "a" %}b{% endif %}',
        ),
    ],
)
def test_a_changed_link_is_shown_as_it_is_sent(part, typed, sent):
    [(link, _)] = documents.compare(document(), document(**{part: typed})).links_added
    assert link == f"https://example.com/{sent}"


def field(**schema):
    return {"properties": {"a": schema}}


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        (field(), {**field(), "required": ["a"]}, True),
        (field(type="number"), field(type="integer"), True),
        (field(maxLength=9), field(maxLength=5), True),
        (field(enum=[1, 2]), field(enum=[1]), True),
        (field(items={}), field(items={"required": ["n"]}), True),
        ({**field(), "additionalProperties": False}, {"additionalProperties": False}, True),
        (field(type="integer"), field(type="number"), False),
        (field(type="number"), field(type="number", format="money"), False),
        (field(maxLength=5), field(maxLength=9, description="Longer"), False),
        ({**field(), "required": ["a"]}, {"properties": {"b": {"type": "string"}}}, False),
    ],
)
def test_contract_changes_that_break_callers(old, new, breaks):
    assert bool(breaking_changes(document(contract=old), document(contract=new))) == breaks
