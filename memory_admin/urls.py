from django.urls import include, path

from memory_admin import admin
from memory_admin.doors.api.app import api

urlpatterns = [
    path("api/v1/", api.urls),
    path("", include("memory_admin.serving.urls")),
    path("", include("memory_admin.pages.entry")),
    path("", include("memory_admin.pages.chat")),
    path("", include("memory_admin.pages.memory")),
    path("", include("memory_admin.pages.work_status")),
    path("", include("memory_admin.pages.account")),
    path("", include("memory_admin.pages.companions")),
    path("", include("memory_admin.pages.history")),
    path("", include("memory_admin.pages.associations")),
    path("", include("memory_admin.pages.imports")),
    path("", include("memory_admin.pages.connect")),
    path("", include("memory_admin.pages.organization")),
    path("", include("memory_admin.pages.access_log")),
    path("", include("memory_admin.pages.webhooks")),
    path("collective/", include("collective.screen.urls")),
    path("v1/", include("memory_admin.doors.proxy.routes")),
    path("mem0/", include("memory_admin.doors.mem0.routes")),
    path("", include("memory_admin.doors.oauth.routes")),
    path("admin/", admin.site.urls),
]

handler400 = "memory_admin.pages.errors.bad_request"
handler403 = "memory_admin.pages.errors.forbidden"
handler404 = "memory_admin.pages.errors.not_found"
handler500 = "memory_admin.pages.errors.server_error"
