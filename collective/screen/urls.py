from django.urls import path

from collective.screen import views

urlpatterns = [
    path("", views.screen, name="collective"),
    path("overview/", views.overview, name="collective-overview"),
    path("live/", views.live, name="collective-live"),
    path("trace.csv", views.download, name="collective-csv"),
]
