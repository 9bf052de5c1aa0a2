"""DICOM files, under the confidentiality profile of PS3.15 Annex E.

Only `format` and `signature` are imported with the registry. The others need pydicom, which is slow to import.
"""
