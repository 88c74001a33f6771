"""For whoever runs the service: health, metrics, and moving the database."""
