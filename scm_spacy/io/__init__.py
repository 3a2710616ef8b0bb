"""Files to tables and batches of posts; atomic writes."""
