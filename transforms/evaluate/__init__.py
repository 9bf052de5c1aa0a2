"""Score a run against labelled notes."""
