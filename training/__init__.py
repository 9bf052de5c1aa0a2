"""Train the built-in tagger. Not part of the installed package."""
