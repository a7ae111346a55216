"""What every stage shares: the fields of a record, how their values are parsed, and a source's options."""
