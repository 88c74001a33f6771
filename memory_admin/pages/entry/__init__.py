"""Ways in: a password, single sign-on, or a link that works once."""

from django.contrib.auth import views as auth_views
from django.urls import path

from memory_admin.pages.entry import links, password_reset, sign_on, signing_in

urlpatterns = [
    path("", signing_in.home, name="home"),
    path("sign-in/", signing_in.SignIn.as_view(), name="sign-in"),
    path("sign-in/sso/", sign_on.begin, name="sign-on"),
    path("sign-in/sso/<slug:slug>/", sign_on.come_back, name="sign-on-callback"),
    path("settings/account/sso/", sign_on.link, name="account-link"),
    path("settings/account/sso/unlink/", sign_on.unlink, name="account-unlink"),
    path("sign-out/", auth_views.LogoutView.as_view(), name="sign-out"),
    path("link/<str:token>/", links.follow_link, name="link"),
    path("forgotten-password/", password_reset.forgotten_password, name="forgotten-password"),
]
