"""A supervised process that runs one function under Django. Its argument is the function's dotted name."""

import sys

import django
from django.utils.module_loading import import_string

from notifications.core import garbage_collection

if __name__ == "__main__":
    garbage_collection.tune()
    django.setup()
    sys.exit(import_string(sys.argv[1])())
