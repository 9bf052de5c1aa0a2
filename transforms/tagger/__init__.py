"""Find the identifiers that no label announces, with a sequence tagger."""
