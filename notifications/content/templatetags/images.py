from typing import Any

from django import template

from notifications.content import image_display
from notifications.content.attachments import File, spell_size
from notifications.content.document import Document

register = template.Library()


@register.inclusion_tag("content/image.html")
def stored_image(file: File) -> dict[str, Any]:
    """The picture, with its name and size."""
    url = image_display.data_url(file.type, file.sha256)
    return {"file": file, "url": url, "size": spell_size(file.size)}


@register.inclusion_tag("console/remote_images.html")
def remote_images(document: Document) -> dict[str, Any]:
    """A note that names the document's remote images, if it has any."""
    return {"addresses": image_display.remote_in_document(document)}
