import io
import json

import pytest
from django.core.management import call_command


@pytest.fixture
def command(db):
    def run(*arguments):
        out, run.errors = io.StringIO(), io.StringIO()
        call_command("suppressions", *map(str, arguments), stdout=out, stderr=run.errors)
        return out.getvalue()

    return run


@pytest.fixture
def imported(command, tmp_path):
    """Import this text, and give each address its reason if it is suppressed and None if not."""

    def run(text, *options, name="export.csv"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        lines = map(json.loads, command("import", path, "--json", *options).splitlines())
        return {line["address"]: line["reason"] if line["suppress"] else None for line in lines}

    return run
