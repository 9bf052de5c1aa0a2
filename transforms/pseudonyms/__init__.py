"""Give each value a code that no other value has."""
