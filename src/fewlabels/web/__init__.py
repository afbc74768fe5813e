"""The labelling page, and the report."""
