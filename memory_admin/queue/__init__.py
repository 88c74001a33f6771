"""The lowest floor of the site: jobs and wake-ups, uploads that wait, and the way to the LLM."""
