"""Ways in: a password, or a link that works once."""

from django.contrib.auth import views as auth_views
from django.urls import path

from memory_admin.pages.entry import links, password_reset, signing_in

urlpatterns = [
    path("", signing_in.home, name="home"),
    path("sign-in/", signing_in.SignIn.as_view(), name="sign-in"),
    path("sign-out/", auth_views.LogoutView.as_view(), name="sign-out"),
    path("link/<str:token>/", links.follow_link, name="link"),
    path("forgotten-password/", password_reset.forgotten_password, name="forgotten-password"),
]
