"""Rewrite, check and publish each document."""
