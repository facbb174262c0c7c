"""Where an instance keeps its keys, its providers and its private database."""

import os
from pathlib import Path

import platformdirs

DATA_VARIABLE = "NOTICELEDGER_DATA"


def data_folder(*, demo: bool = False) -> Path:
    default = platformdirs.user_data_path("noticeledger-demo" if demo else "noticeledger")
    return Path(os.environ.get(DATA_VARIABLE) or default).expanduser().resolve()
