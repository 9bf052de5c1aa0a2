"""The private records folder: key, vault, ledger and reports."""
