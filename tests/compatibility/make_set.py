"""Stores what this version writes, for later versions to open: python -m tests.compatibility.make_set

Run it once for each release, and never change a set that has been released.
"""

import base64
import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import django
from django.test.utils import setup_test_environment

from noticeledger.database.private import PrivatePostgres
from notifications.core.encryption.keys import KEY_BYTES, KEY_FILE, KEY_NAMES
from notifications.core.version import VERSION

STORED = Path(__file__).parent / "stored"


def write_test_keys(folder):
    keys = {name: f"{name} key for tests only".ljust(KEY_BYTES, ".").encode() for name in KEY_NAMES}
    encoded = {name: base64.b64encode(key).decode() for name, key in keys.items()}
    (folder / KEY_FILE).write_text(json.dumps(encoded, indent=2) + "\n")


def main():
    target = STORED / VERSION
    if target.exists():
        sys.exit(f"{target} exists. Raise the version first.")
    with ExitStack() as stack:
        data, draft = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        for name in [
            name for name in os.environ if name.startswith("NOTICELEDGER_") or name == "DATABASE_URL"
        ]:
            if name != "NOTICELEDGER_POSTGRES_BIN":
                del os.environ[name]
        os.environ.update(NOTICELEDGER_DATA=str(data), DJANGO_SETTINGS_MODULE="noticeledger.settings")
        write_test_keys(data)
        stack.enter_context(PrivatePostgres(data).in_use())
        django.setup()
        setup_test_environment()
        # Only now can models be imported.
        from tests.compatibility import contents

        contents.write(draft)
        shutil.copytree(draft, target)
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
