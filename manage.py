#!/usr/bin/env python
"""The same as the `noticeledger` command."""

from notifications.project.cli import main

if __name__ == "__main__":
    main()
