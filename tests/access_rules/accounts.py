RULES = {
    "login": ("POST", "anyone"),
    "logout": ("POST", "user"),
    "first_admin": ("POST", "link"),
    "set_password": ("POST", "link"),
    "change_password": ("POST", "user"),
    "tokens": ("POST", "user"),
    "revoke_token": ("POST", "owner"),
    "admin:login": ("GET", "anyone"),
    "admin:logout": ("POST", "user"),
    "admin:*": ("GET", "staff"),
}
