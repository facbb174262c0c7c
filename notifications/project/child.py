"""Runs one function under Django, as a supervised process: `python -m notifications.project.child DOTTED.NAME`."""

import sys

import django
from django.utils.module_loading import import_string

from notifications.foundation import collector

if __name__ == "__main__":
    collector.ease()
    django.setup()
    sys.exit(import_string(sys.argv[1])())
