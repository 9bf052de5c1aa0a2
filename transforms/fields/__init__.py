"""What field names mean, what values of each kind look like, and which cell names which."""
