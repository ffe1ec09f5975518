RULES = {
    "importing:upload": ("GET", "editor"),
    "importing:begin": ("POST", "editor"),
    "importing:part": ("POST", "editor"),
    "importing:start": ("POST", "editor"),
    "importing:answer": ("POST", "editor"),
    "importing:discard": ("POST", "editor"),
    "importing:undo": ("GET", "editor"),
    "importing:change_case": ("GET", "owner"),
    "importing:remove_case": ("POST", "owner"),
    "importing:report": ("GET", "editor"),
    "importing:report_file": ("GET", "editor"),
    "importing:preview": ("GET", "editor"),
}
