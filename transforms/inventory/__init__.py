"""List the input, and cut it into packs of about equal work."""
