"""Rules that PostgreSQL enforces, so that raw SQL cannot break them by accident."""

import pgtrigger


def refuse(name: str, message: str, operation: pgtrigger.core.Operation, when: str = "") -> pgtrigger.Trigger:
    return pgtrigger.Trigger(
        name=name,
        # Before an update, PostgreSQL would fetch and lock each row once more, only to test the condition.
        when=pgtrigger.After if when or isinstance(operation, pgtrigger.UpdateOf) else pgtrigger.Before,
        operation=operation,
        condition=pgtrigger.Condition(f"({when})") if when else None,
        func=f"RAISE integrity_constraint_violation USING MESSAGE = '{message}';",
    )


def never_deleted() -> pgtrigger.Trigger:
    return refuse("never_deleted", "This row is part of the record and cannot be deleted", pgtrigger.Delete)


def append_only() -> list[pgtrigger.Trigger]:
    return [
        refuse("never_updated", "This row is part of the record and cannot be changed", pgtrigger.Update),
        never_deleted(),
        pgtrigger.Trigger(
            name="never_truncated",
            level=pgtrigger.Statement,
            when=pgtrigger.Before,
            operation=pgtrigger.Truncate,
            func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
        ),
    ]


def frozen_columns(*columns: str) -> pgtrigger.Trigger:
    return refuse(
        "frozen_columns",
        "This column is part of the record and cannot be changed",
        pgtrigger.UpdateOf(*columns),
    )
