"""Decide what takes the place of each finding."""
