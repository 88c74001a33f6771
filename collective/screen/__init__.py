"""The admins' read-only screen: the list of people, one person's facts, and the trace."""
