"""Runs the steps that turn a Word file into an email's body."""

import zipfile
import zlib
from typing import Any
from xml.etree.ElementTree import ParseError

import lxml.html
import mammoth

from notifications.core.errors import Refused
from templates_admin.importing.handlebars import Converter
from templates_admin.importing.report import ImportedEmail, Report
from templates_admin.importing.word.body import Writer
from templates_admin.importing.word.package import Package
from templates_admin.importing.word.preparation import Preparation

_STYLE_MAP = "p[style-name='Title'] => h1:fresh\nr[style-name='Emphasis'] => em"
# A paragraph or a run in a style that mammoth does not know keeps its words.
_HARMLESS = ("Unrecognised paragraph style", "Unrecognised run style", "Image of type")
_DAMAGED = (zipfile.BadZipFile, zlib.error, ParseError, ValueError, LookupError, RuntimeError, EOFError)


def convert(content: bytes) -> ImportedEmail:
    report = Report()

    def keep_image(image: Any) -> dict[str, str]:
        try:
            with image.open() as file:
                return {"src": report.add_image(file.read())}
        except ValueError as error:
            return {"src": report.to_do("an image", f"It was left out. {error}. Upload it under Images.")}

    try:
        package = Package(content)
        preparation = Preparation(package, report)
        preparation.apply()
        read = mammoth.convert_to_html(
            package.repacked(preparation.styles),
            style_map=_STYLE_MAP,
            include_embedded_style_map=False,
            convert_image=mammoth.images.img_element(keep_image),
        )
    except _DAMAGED:
        raise Refused("This is no Word document, or it is damaged. Save it from Word as .docx.") from None
    writer = Writer(report)
    pieces = list(writer.write(lxml.html.fragment_fromstring(read.value, create_parent=True)))
    for message in dict.fromkeys(each.message for each in read.messages):
        if not message.startswith(_HARMLESS) and "referenced but not defined" not in message:
            pieces.append(
                "\n\n" + report.to_do("the document", f"{message}. Compare the email with the document.")
            )
    converter = Converter(report, loose=False, refused={}, links=writer.links)
    [body] = converter.convert(pieces)
    return ImportedEmail("", body, "", converter.data.schema(loose=False), converter.data.sample(), report)
