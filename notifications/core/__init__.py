"""What every app uses: database helpers, encryption, addresses, the audit trail, and base pages and forms."""
