"""What every door does: each function here is one change, with the work that it causes."""
