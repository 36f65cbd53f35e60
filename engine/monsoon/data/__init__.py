"""From the workspace to the record: the index, the fields, and the years to forecast."""
