"""What every door does: each change with the work that it causes, and the reads that they share."""
