#!/usr/bin/env python
"""The same as the `noticeledger` command."""

from noticeledger.cli import main

if __name__ == "__main__":
    main()
