"""The Merkle tree of RFC 6962, built level by level: a node with no sibling moves up as it is."""

from collections.abc import Sequence
from hashlib import sha256

HASH_BYTES = 32


def leaf_hash(text: str) -> bytes:
    return sha256(b"\0" + text.encode()).digest()


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def split(joined: bytes) -> list[bytes]:
    return [joined[start : start + HASH_BYTES] for start in range(0, len(joined), HASH_BYTES)]


class Tree:
    def __init__(self, joined_leaves: bytes) -> None:
        self.leaves = level = split(joined_leaves)
        self._levels = []
        while len(level) > 1:
            self._levels.append(level)
            level = [*map(_parent, level[::2], level[1::2]), *level[len(level) & ~1 :]]
        self.root = level[0] if level else sha256().digest()

    def proof(self, index: int) -> list[bytes]:
        siblings = ((level, (index >> height) ^ 1) for height, level in enumerate(self._levels))
        return [level[sibling] for level, sibling in siblings if sibling < len(level)]


def root_from(leaf: bytes, index: int, size: int, proof: Sequence[bytes]) -> bytes | None:
    """The root that a proof leads to, or None if it does not fit a tree of this size."""
    if not 0 <= index < size:
        return None
    node, remaining = leaf, list(proof)
    while size > 1:
        if index ^ 1 < size:
            if not remaining:
                return None
            sibling = remaining.pop(0)
            node = _parent(sibling, node) if index & 1 else _parent(node, sibling)
        index, size = index // 2, (size + 1) // 2
    return None if remaining else node
