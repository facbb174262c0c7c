"""Checks the seals themselves: their signatures, their order, and the copies kept outside."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from notifications.core.encryption import keyring
from notifications.core.errors import Refused
from notifications.evidence.models import Seal
from notifications.evidence.seals import copies, forks, signing
from notifications.evidence.seals.merkle import Tree
from notifications.evidence.verification.findings import Problem


def link_problems(seal: Seal, before: Seal | None) -> Iterator[Problem]:
    expected = before.number + 1 if before else 1
    if seal.number != expected:
        yield Problem.of_seal(expected, f"the chain goes on with seal {seal.number}", "removed")
    elif seal.says.get("previous") != (before and signing.digest(before.statement)):
        yield Problem.of_seal(seal.number, "it does not follow from the seal before it")
    elif before and seal.says.get("key") != before.says.get("next_key", before.says.get("key")):
        yield Problem.of_seal(seal.number, "its signing key was not handed over by the one before")


def own_problem(seal: Seal, listed: int) -> Problem | None:
    """Why this seal cannot speak for its rows, if there is a reason."""
    says: dict[str, Any] = seal.says
    if not signing.is_signed(says.get("key", ""), seal.statement.encode(), seal.signature):
        return Problem.of_seal(seal.number, "its signature is wrong")
    tree = Tree(bytes(seal.leaves))
    stored = {"number": seal.number, "kind": seal.kind, "size": len(tree.leaves), "root": tree.root.hex()}
    if listed != len(tree.leaves) or any(says.get(name) != value for name, value in stored.items()):
        return Problem.of_seal(seal.number, f"its list of {seal.kind} rows is not the one that was signed")
    return None


def foot_problems() -> Iterator[Problem]:
    """Nothing vouches for a seal before the first, which could hide rows or excuse a cut."""
    for number in Seal.objects.filter(number__lt=1).order_by("number").values_list("number", flat=True):
        yield Problem.of_seal(number, "the chain begins with seal 1", "inserted")


def head_problems() -> Iterator[Problem]:
    """Each seal vouches for all before it, so the last one ties the chain to the key outside the database."""
    key_before = keyring.in_force("signing")
    last = Seal.objects.only("statement").order_by("number").last()
    # Asked twice, since the key may be rotated meanwhile.
    ours = {signing.public_key(key) for key in (key_before, keyring.in_force("signing"))}
    if last and last.says.get("key") not in ours:
        yield Problem.of_seal(last.number, "it was not signed with this instance's key")


def copy_problems(path: Path) -> Iterator[Problem]:
    try:
        for seal, has_another in copies.unaccounted(path):
            if has_another:
                yield Problem.of_seal(seal.number, f"it differs from its copy in {path}", "changed")
            else:
                yield Problem.of_seal(seal.number, f"{path} has it, and the database does not", "removed")
    except Refused as refusal:
        yield Problem("broken", "the copy of the seals", refusal.message.rstrip("."))


def fork_problems() -> Iterator[Problem]:
    for fork in forks.recorded():
        if not fork.confirmed:
            explanation = (
                f"the database went back to seal {fork.shared}, and nobody has answered for that:"
                " if it was a restore, resume under Recovery"
            )
            yield Problem.of_seal(fork.shared + 1, explanation, "removed")
