"""The market tables. All are made from the records, and none is backed up."""
