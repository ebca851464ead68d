"""Plain records that results are made of. Their field names are the keys of saved JSON files."""
