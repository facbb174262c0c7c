"""Every action that the source can record has a sentence."""

import ast
import importlib
import inspect
import re
from itertools import product
from pathlib import Path

from notifications.content.models import Meaning
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.registry import SENTENCES
from notifications.core.audit.sentences import describe
from notifications.ledger.actions.base import CaseAction
from reconcile.alerts.kinds import News

ROOT = Path(__file__).parents[2]
# Values that only running the code would give, by the expression that stands for them.
VALUES = {"meaning": Meaning.values, "kind": ["provider", "template"], "news.value": list(News)}
# A case action hands on the name that it was made with.
HANDED_ON = {"self.audited_as"}
WRITTEN_BY_MIGRATIONS = {"template.named"}


def calls_in_source():
    """Each call by the last part of its name, with its module and the function that it stands in."""
    calls = {}

    def visit(node, module, function):
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            calls.setdefault(name, []).append((node, module, function))
        for child in ast.iter_child_nodes(node):
            visit(child, module, node if isinstance(node, ast.FunctionDef) else function)

    for package in ("noticeledger", "notifications", "reconcile", "templates_admin"):
        for path in (ROOT / package).rglob("*.py"):
            if re.search(r"audit|record_(event|attempt)|CaseAction", code := path.read_text()):
                visit(ast.parse(code), ".".join(path.relative_to(ROOT).with_suffix("").parts), None)
    return calls


def global_named(node, module):
    first, *rest = ast.unparse(node).split(".")
    found = getattr(importlib.import_module(module.removesuffix(".__init__")), first, None)
    for name in rest:
        found = getattr(found, name, None)
    return found


class Source:
    def __init__(self):
        self.calls = calls_in_source()

    def arguments(self, name, target, place, keyword):
        """Every text that is passed to a function. `target` is None for a method, which goes by name."""
        for call, module, function in self.calls.get(name, ()):
            if target is None or global_named(call.func, module) is target:
                given = [*call.args[place : place + 1], *(k.value for k in call.keywords if k.arg == keyword)]
                yield from self.texts(given[0], module, function)

    def texts(self, node, module, function):
        code = ast.unparse(node)
        parameters = (
            [each.arg for each in (*function.args.posonlyargs, *function.args.args)] if function else []
        )
        if isinstance(node, ast.Constant):
            return [node.value]
        if code in VALUES or code in HANDED_ON:
            return VALUES.get(code, [])
        if isinstance(node, ast.IfExp):
            return [text for each in (node.body, node.orelse) for text in self.texts(each, module, function)]
        if isinstance(node, ast.JoinedStr):
            parts = (each.value if isinstance(each, ast.FormattedValue) else each for each in node.values)
            return list(map("".join, product(*(self.texts(part, module, function) for part in parts))))
        if code in parameters:
            is_method = parameters[0] == "self"
            target = None if is_method else global_named(ast.Name(function.name), module)
            return list(self.arguments(function.name, target, parameters.index(code) - is_method, code))
        for each in ast.walk(function) if function else ():
            if isinstance(each, ast.Assign) and ast.unparse(each.targets[0]) == code:
                return self.texts(each.value, module, function)
        value = global_named(node, module)
        assert isinstance(value, str), f"Add the values of `{code}` in {module} to VALUES."
        return [value]


def test_every_action_in_the_source_has_a_sentence_and_every_sentence_an_action():
    source, actions = Source(), set(WRITTEN_BY_MIGRATIONS)
    for maker in (audit.Entry, CaseAction):
        actions.update(
            source.arguments(maker.__name__, maker, 0, next(iter(inspect.signature(maker).parameters)))
        )
    assert actions - set(SENTENCES) == set(), "Give these a sentence in their app's audit_trail.py."
    assert set(SENTENCES) - actions <= {"note.blanked"}


def test_an_event_with_none_of_its_details_or_of_an_unknown_action_still_reads(db):
    actions = [*SENTENCES, "thing.done"]
    audit.record(audit.SYSTEM, [audit.Entry(action, "some_thing", 7) for action in actions])
    sentences = [row.sentence for row in describe(list(AuditEvent.objects.order_by("id")))]
    assert not [each for each in sentences if set(each) & set("{}[]")]
    assert sentences[-1] == "Notice Ledger did “Thing done” to some thing 7."
