"""What a preparer decides about a file, besides its matching. The second person confirms it with the file."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import models


class EarlierFiles(models.TextChoices):
    REPLACE = "replace", "It replaces them. Whoever is not in it is dropped, and is sent nothing more."
    ADD = "add", "It adds to them. Whoever is not in it stays in the mailing."


class LookAlikes(models.TextChoices):
    SAME = "same", "They are the same people. Each row takes the place of the one that it looks like."
    DIFFERENT = "different", "They are other people. Each gets a notice of their own."


class SendAgain(models.TextChoices):
    NOBODY = "nobody", "Nobody gets a second notice."
    NEW_ADDRESS = "new-address", "Those whose address has changed get a second notice."
    CHANGED = "changed", "Everyone whose row has changed gets a second notice."


class SeveralRows(models.TextChoices):
    FIRST = "first", "The first is sent. The others are rejected, and count as not reached."
    EACH = "each", "Each is sent as a notice of its own."


@dataclass(frozen=True)
class Choices:
    # Empty until the comparison fills it in: a file with most of the mailing's people replaces.
    earlier_files: str = ""
    # Empty joins only those that hardly leave a doubt. Any other keeps the file from being confirmed.
    look_alikes: str = ""
    # The numbers of the rows for which the opposite of `look_alikes` holds.
    except_rows: Sequence[int] = ()
    # Which changed rows are sent to people who were already told.
    send_again: str = SendAgain.NOBODY.value
    # What becomes of rows of this file that differ, and have one id or, without ids, one address.
    # Empty until it is filled in from the file before.
    several_rows: str = ""
