"""Sum up a run, for programs and for people."""
