"""A third item is what the request must carry to get past the check of its shape."""

JSON = {"content_type": "application/json"}

RULES = {
    "api:api-root": ("GET", "link"),
    "api:openapi-json": ("GET", "anyone"),
    "api:openapi-view": ("GET", "anyone"),
    "api:list_methods": ("GET", "user"),
    "api:list_metrics": ("GET", "user"),
    "api:segment_photo": ("POST", "user"),
    "api:refine_outline": ("POST", "user"),
    "api:list_datasets": ("GET", "user"),
    "api:create_dataset": ("POST", "user", JSON | {"data": {"name": "Another"}}),
    "api:get_dataset": ("GET", "viewer"),
    "api:list_cases": ("GET", "viewer"),
    "api:get_reference_mask": ("GET", "viewer"),
    "api:upload_cases": ("POST", "editor", {"data": {"in_parts": True}}),
    "api:upload_predictions": ("POST", "editor", {"data": {"in_parts": True, "name": "mine"}}),
    "api:upload_part": ("PUT", "editor", {"data": b"x", "query_params": {"path": "x.png", "size": 1}}),
    "api:start_import": ("POST", "editor"),
    "api:watch_import": ("GET", "editor"),
    "api:list_files": ("GET", "editor"),
    "api:answer_question": ("POST", "editor", JSON | {"data": {"topic": "lesion"}}),
    "api:discard_import": ("POST", "editor"),
    "api:start_run": ("POST", "editor", JSON | {"data": {"methods": ["otsu"]}}),
    "api:list_runs": ("GET", "viewer"),
    "api:watch_run": ("GET", "viewer"),
    "api:cancel_run": ("POST", "editor"),
    "api:list_scores": ("GET", "viewer"),
    "api:compare_methods": ("GET", "viewer"),
    "api:download_report": ("GET", "viewer", {"query_params": {"format": "csv"}}),
    "api:get_predicted_mask": ("GET", "viewer"),
}
