"""Read the members of archives where they lie, and pack the rewritten ones again."""
