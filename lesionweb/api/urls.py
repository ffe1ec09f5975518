"""The API's parts put together: who is asking, the routes, and how refusals are worded."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied, RequestDataTooBig, TooManyFilesSent
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.urls import path
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, ValidationError
from ninja.security import HttpBearer

from lesionweb.accounts.models import User
from lesionweb.accounts.tokens import token_user
from lesionweb.api.routes import datasets, exports, imports, methods, models, results, runs
from lesionweb.api.strictness import refuse_unknown_names, unknown_path, with_json_refusals
from lesionweb.operations.outages import FULL_DISK, INSUFFICIENT_STORAGE, is_full_disk
from lesionweb.version import __version__
from lesionweb.web.refusals import status_of
from segmentation.errors import InputError


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := token_user(token.strip()):
            request.user = user
        return user


api = NinjaAPI(
    title="lesionweb API",
    version=__version__,
    description=(
        "Make a token under [API tokens](/accounts/tokens/) and send it as `Authorization: Bearer TOKEN`. "
        'It may do what you may. A refusal is `{"detail": "the cause"}`.'
    ),
    urls_namespace="api",
    auth=Token(),
    docs=Swagger({"validatorUrl": None, "defaultModelsExpandDepth": -1}),  # The validator is a web service.
)
refuse_unknown_names(api)
for module in (methods, datasets, imports, models, exports, runs, results):
    api.add_router("", module.router)


def _refuse(request: HttpRequest, status: int, cause: object) -> HttpResponse:
    return api.create_response(request, {"detail": str(cause)}, status=status)


@api.exception_handler(AuthenticationError)
def no_token(request: HttpRequest, error: Exception) -> HttpResponse:
    response = _refuse(request, 401, "Send a valid token as `Authorization: Bearer TOKEN`.")
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(ValidationError)
def wrong_shape(request: HttpRequest, error: ValidationError) -> HttpResponse:
    causes = (f"{each['loc'][-1]} ({each['loc'][0]}): {each['msg']}." for each in error.errors)
    return _refuse(request, 422, " ".join(causes))


@api.exception_handler(Exception)
def refusal(request: HttpRequest, error: Exception) -> HttpResponse:
    match error:
        case InputError():
            return _refuse(request, status_of(error), error)
        case PermissionDenied():
            return _refuse(request, 403, error)
        case TooManyFilesSent():
            return _refuse(request, 413, f"Send up to {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files, or a zip.")
        case RequestDataTooBig():
            return _refuse(request, 413, "The request is too large. Send files as multipart/form-data.")
        case OSError() | OperationalError() if is_full_disk(error):
            return _refuse(request, INSUFFICIENT_STORAGE, FULL_DISK)
    raise error


urlpatterns, _, app_name = api.urls
for pattern in urlpatterns:  # A token stands in for the log-in, and a session counts for nothing here.
    assert pattern.callback
    pattern.callback = login_not_required(with_json_refusals(pattern.callback))
urlpatterns += [path("<path:path>", unknown_path, name="unknown")]
