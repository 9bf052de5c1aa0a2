"""A large workbook, cut so that every core has a share.

Runs of plain rows become units of their own. The head is the workbook without them: its other parts, and the rows that
may be headers or may repeat other cells. Each unit is a small package, with only the shared strings that it uses.
"""
