"""The project's settings, on a throw-away data folder and whatever the developer's shell has set ignored."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from notifications.core.encryption.keys import create_keys

for name in [name for name in os.environ if name.startswith("NOTICELEDGER_") or name == "DATABASE_URL"]:
    if name not in ("NOTICELEDGER_POSTGRES_BIN", "NOTICELEDGER_CHROMIUM"):
        del os.environ[name]
_folder = Path(tempfile.mkdtemp(prefix="noticeledger-test-"))
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["NOTICELEDGER_DATA"] = str(_folder)
create_keys(_folder)

from noticeledger.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
