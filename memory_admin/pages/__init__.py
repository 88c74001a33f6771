"""The pages that a person sees. Each module has its own `urlpatterns`."""
