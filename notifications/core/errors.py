"""Errors whose message is written for the person who caused them."""

# The most that one answer names.
MOST_FAULTS = 100


class Refused(Exception):
    """A request that breaks a rule. `field` names the input at fault, as a dotted path, where there is one."""

    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.field = field


class IdOrNumber(Refused):
    """The text is one person's `recipient_id`, and may be another's phone number."""

    def __init__(self, where: str = "", *, field: str = "") -> None:
        message = "This is a recipient's id, and could also be a phone number. Say which."
        super().__init__(where + message, field=field)


class SetupError(Exception):
    """The instance cannot start as configured. The message says what to mend."""
