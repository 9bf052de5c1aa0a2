"""The batch dictionary: all that was found, in this run or an earlier one, to be looked for everywhere."""
