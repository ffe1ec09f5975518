RULES = {"api:unknown": ("GET", "link")}
