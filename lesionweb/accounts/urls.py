from django.contrib.auth import views as auth
from django.urls import path

from lesionweb.accounts.first_admin import create_first_admin

urlpatterns = [
    path("login/", auth.LoginView.as_view(), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("first-admin/<str:token>/", create_first_admin, name="first_admin"),
]
