"""What surrounds every request: limits, middleware, logs, health and metrics."""
