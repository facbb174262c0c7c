"""Times each feature through each of its interfaces, on a small and a large input."""

from importlib import import_module

NAMES = (
    "commands",
    "desk",
    "library",
    "review",
    "trouble",
    "suppressions",
    "attachments",
    "events",
    "evidence",
    "upkeep",
    "seals",
    "mailing",
)


def run(name, rig, options):
    # These need Django, which the rig has only now set up.
    bench = import_module(f"{__name__}.bench").Bench(rig, options.scale)
    import_module(f"{__name__}.{name}").run(bench)
