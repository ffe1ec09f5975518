RULES = {
    "importing:upload": ("GET", "editor"),
    "importing:begin": ("POST", "editor"),
    "importing:part": ("POST", "editor"),
    "importing:start": ("POST", "editor"),
    "importing:answer": ("POST", "editor"),
    "importing:discard": ("POST", "editor"),
    "importing:progress": ("GET", "editor"),
    "importing:report": ("GET", "editor"),
    "importing:report_file": ("GET", "editor"),
    "importing:preview": ("GET", "editor"),
}
