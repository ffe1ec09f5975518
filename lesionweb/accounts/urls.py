from django.contrib.auth import views as auth
from django.urls import path

from lesionweb.accounts import views
from lesionweb.accounts.first_admin import create_first_admin

urlpatterns = [
    path("login/", auth.LoginView.as_view(), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("first-admin/<str:token>/", create_first_admin, name="first_admin"),
    path("welcome/<str:uidb64>/<str:token>/", views.SetPassword.as_view(), name="set_password"),
    path("password/", views.ChangePassword.as_view(), name="change_password"),
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke_token"),
]
