"""The data model: plain records that every stage shares. Imports nothing else of medveil."""
