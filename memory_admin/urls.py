from django.contrib import admin
from django.urls import include, path

from memory_admin import operations
from memory_admin.api.app import api

urlpatterns = [
    path("api/v1/", api.urls),
    path("healthz", operations.healthz, name="healthz"),
    path("", include("memory_admin.pages.entry")),
    path("", include("memory_admin.pages.associations")),
    path("", include("memory_admin.pages.imports")),
    path("admin/", admin.site.urls),
]

handler400 = "memory_admin.pages.errors.bad_request"
handler403 = "memory_admin.pages.errors.forbidden"
handler404 = "memory_admin.pages.errors.not_found"
handler500 = "memory_admin.pages.errors.server_error"
