"""Find identifiers by field names and by rules. Nothing here knows a format."""
