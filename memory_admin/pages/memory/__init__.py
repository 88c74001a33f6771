"""The memory page: its `listing`, the `steps` that open under a memory, `requests`, and the `preview` of a context."""

from django.urls import path

from memory_admin.pages.memory import listing, preview, requests, steps

urlpatterns = [
    path("settings/", listing.settings_home, name="settings"),
    path("settings/memory/", listing.memory, name="memory"),
    path("settings/memory/switch/", listing.switch, name="memory-switch"),
    path("settings/memory/preview/", preview.preview, name="memory-preview"),
    path("settings/memory/delete/", steps.delete_all, name="memory-delete-all"),
    path("settings/memory/requests/", requests.listing, name="memory-requests"),
    path("settings/memory/requests/<int:pk>/withdraw/", requests.withdraw, name="memory-request-withdraw"),
    path("settings/memory/requests/<int:pk>/delete/", requests.delete, name="memory-request-delete"),
    path("settings/memory/<uuid:uid>/", steps.sources, name="memory-sources"),
    path("settings/memory/<uuid:uid>/correct/", steps.correct, name="memory-correct"),
    path("settings/memory/<uuid:uid>/still-true/", steps.still_true, name="memory-still-true"),
    path("settings/memory/<uuid:uid>/delete/", steps.delete, name="memory-delete"),
]
