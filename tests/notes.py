from bs4 import BeautifulSoup
from django.db import connection

from notifications.core import sql
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.verification.verifier import Progress, Verifier

ADDRESS, MASKED = "ada.l@example.org", "a•••@example.org"


def tables_holding(text):
    """The tables whose dump would show the text, as it is or in a binary column."""
    look = "SELECT '{0}' WHERE EXISTS (SELECT FROM {0} t WHERE t::text LIKE ANY(%(patterns)s))"
    query = " UNION ALL ".join(map(look.format, sorted(connection.introspection.table_names())))
    return [table for (table,) in sql.fetch(query, {"patterns": [f"%{text}%", f"%{text.encode().hex()}%"]})]


def revealed(world, path):
    """What an auditor gets from each button on the page that reveals a note."""
    browser = world.browser("auditor")
    forms = BeautifulSoup(browser.get(path).text, "html.parser").select("form.reveal")
    pages = (BeautifulSoup(browser.post(form["action"]).text, "html.parser") for form in forms)
    return [page.blockquote.text for page in pages]


def verification_problems():
    seal_waiting()
    verifier = Verifier(Progress.begin())
    list(verifier.steps())
    return verifier.progress.problems
