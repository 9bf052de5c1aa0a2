"""Workbooks and Word documents."""

from medveil.transforms.formats.base import Format

OFFICE_FORMATS: list[Format] = []
