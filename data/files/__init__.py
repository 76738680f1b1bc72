"""Users' own files: from bytes to a sheet, to a parsed sheet, to one column for each asset."""
