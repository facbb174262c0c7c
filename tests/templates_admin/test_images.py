from django.core.files.uploadedfile import SimpleUploadedFile

from notifications.content.models import Draft, Revision
from tests.images import LOGO, LOGO_URL, REMOTE, shown
from tests.templates_admin.pages import form_values, submit
from tests.templates_admin.test_review import verify

ALERT = "/templates/security-alert"
EDIT = f"{ALERT}/edit/images/"


def upload(client, *files, **typed):
    values = {name: value for name, value in form_values(client.get(EDIT)).items() if name != "add_images"}
    uploads = [SimpleUploadedFile(*file) for file in files]
    return client.post(EDIT, {**values, "add_images": uploads, **typed}, follow=True).text


def in_draft():
    return [
        (file.name, file.size) for file in Draft.objects.get(template__key="security-alert").document.images
    ]


def test_an_uploaded_image_is_previewed_reviewed_and_tested(world, author):
    seal = b"GIF89a a seal"
    assert "image:Our-seal.gif" in upload(author, ("Our seal.gif", seal))
    submit(author, f"{ALERT}/edit/en/", email_body=f"![Seal](image:Our-seal.gif) ![Banner]({REMOTE})")
    page = author.get(f"{ALERT}/edit/en/").text
    assert "src=&quot;data:image/gif;base64," in page and "not part of the record" in page
    assert "not part of the record" in author.get(f"{ALERT}/submit/").text
    submit(author, f"{ALERT}/submit/", summary="With a seal")
    approver, url = world.browser("approver"), f"{ALERT}/{Revision.objects.latest('id').number}/"
    page = approver.get(url).text
    assert "data:image/gif;base64," in page and "not part of the record" in page
    verify(approver, "me@example.com")
    submit(approver, f"{url}test/")
    world.send()
    assert any(seal in images for images in shown(world))


def test_images_are_replaced_removed_and_limited(world, author):
    assert LOGO_URL in upload(author, ("a.png", LOGO), ("b.png", LOGO))
    upload(author, ("A.png", LOGO + b"x"), remove_images=["b.png"])
    assert in_draft() == [("a.png", len(LOGO) + 1)]
    assert "SVG can hold scripts" in upload(author, ("c.png", LOGO), ("c.svg", b"<svg/>"))
    assert "would also be called c-d.png" in upload(author, ("c d.png", LOGO), ("c-d.png", LOGO))
    assert "2 MB together" in upload(author, *((f"{n}.png", LOGO + bytes([n]) * 700_000) for n in range(3)))
    assert "room for 20" in upload(author, *((f"{n}.png", LOGO) for n in range(20)))
    assert in_draft() == [("a.png", len(LOGO) + 1)]
