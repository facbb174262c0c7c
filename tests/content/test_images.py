import pytest

from notifications.content import image_display, images
from tests.content.documents import document
from tests.images import LOGO


@pytest.mark.parametrize(
    ("typed", "name"),
    [("Logo.PNG", "Logo.PNG"), ("Müller & Co (1).png", "Muller-Co-1.png"), ("../a/b.png", "a-b.png")],
)
def test_a_name_is_made_fit_for_wording(typed, name):
    assert images.image_file(typed, LOGO).name == name


def test_names_in_other_scripts_stay_apart():
    assert images.image_file("логотип.png", LOGO).name != images.image_file("печать.png", LOGO).name


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("logo.svg", b"<svg/>", "SVG can hold scripts"),
        ("logo.webp", b"RIFF", "PNG, JPEG or GIF"),
        ("png", LOGO, "PNG, JPEG or GIF"),
        ("logo.png", b"", "empty"),
        ("logo.png", b"<svg/>", "not that of a .png"),
        ("logo.jpg", LOGO, "really a .png"),
        ("logo.png", LOGO + bytes(images.MAX_BYTES), "at most 1 MB"),
    ],
    ids=range(7),
)
def test_other_files_are_refused_with_the_cause(name, content, cause):
    with pytest.raises(ValueError, match=cause):
        images.image_file(name, content)


@pytest.mark.parametrize(
    ("markup", "found"),
    [
        ('<IMG alt="" SRC = "https://a.example/x.png?a=1&amp;b=2">', ["https://a.example/x.png?a=1&b=2"]),
        ("<td background=//a.example/x.png><img src='//a.example/x.png'>", ["//a.example/x.png"]),
        ('<p style="background:url(&quot;http://a.example/x&quot;)">', ["http://a.example/x"]),
        ('<img src="cid:a"><img src="data:image/png;base64,AA"><a href="https://a.example">', []),
        ("<p>Open https://a.example/?src=https://b.example or url(https://c.example)</p>", []),
        ('<a href="https://a.example/?src=https://b.example">', []),
        ("<style>p { background: url('https://a.example/x') }</style>", ["https://a.example/x"]),
        ("<style>@font-face { src: url(https://a.example/f.woff) } @import url(//a.example/f);</style>", []),
        ('<!--[if mso]><v:fill src="https://a.example/x"/><![endif]-->', ["https://a.example/x"]),
    ],
)
def test_remote_images_are_found_in_html(markup, found):
    assert image_display.remote_in_html(markup) == found


def test_remote_images_are_found_in_every_branch_and_in_shared_wording():
    footer = {"kind": "clause", "wording": {"en": {"body": "![Seal](https://a.example/seal.png)"}}}
    wording = document(
        "{% if false %}![Chart]({{ chart }}){% endif %} ![Logo](image:logo.png) [Link](https://a.example)",
        layout='<img src="https://a.example/top.png">{{ content }}',
        shared={"footer": footer},
    )
    assert image_display.remote_in_document(wording) == [
        "https://a.example/top.png",
        "{{ chart }}",
        "https://a.example/seal.png",
    ]


def test_an_image_that_a_loop_repeats_cannot_fill_the_memory(monkeypatch):
    monkeypatch.setattr(image_display, "data_url", lambda *_: "x" * 1_000_000)
    listed = [images.entry(images.image_file("logo.png", LOGO))]
    shown = image_display.with_images(f'<img src="cid:{listed[0]["content_id"]}">' * 1000, listed)
    assert 1_000_000 < len(shown) < 13_000_000
