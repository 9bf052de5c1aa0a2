"""Read a date in any usual spelling, and write another date in the same one."""
