from django.urls import path

from collective.screen import views

urlpatterns = [
    path("", views.screen, name="collective"),
    path("overview/", views.overview, name="collective-overview"),
    path("trace/", views.latest_entries, name="collective-trace"),
    path("trace.csv", views.download, name="collective-csv"),
]
