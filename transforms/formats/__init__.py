"""One module for each format, behind the interface in `base`."""
