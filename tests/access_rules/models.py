from django.core.files.uploadedfile import SimpleUploadedFile

RULES = {
    "evaluation:models": ("POST", "editor"),
    "evaluation:model": ("POST", "editor", {"data": {"param.input": "none"}}),
    "evaluation:model_preview": ("GET", "editor", {"data": {"param.input": "none"}}),
    "evaluation:delete_model": ("POST", "editor"),
    "api:upload_model": ("POST", "editor", {"data": {"name": "mine", "file": SimpleUploadedFile("mine.pt", b"x")}}),
    "api:list_models": ("GET", "viewer"),
    "api:delete_model": ("DELETE", "editor"),
}
