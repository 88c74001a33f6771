"""Moving a person's data in and out: import jobs, the export, and restoring it."""
