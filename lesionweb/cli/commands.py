"""What the product's commands have in common."""

from argparse import ArgumentTypeError
from typing import TYPE_CHECKING, Any

from django.core.management.base import BaseCommand, CommandError

from segmentation.errors import InputError

if TYPE_CHECKING:
    from segmentation.results.attributes import Condition


class Command(BaseCommand):
    """A command that starts quickly and reports bad input in one line."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (InputError, OSError) as error:
            raise CommandError(str(error)) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None


def assignment(text: str) -> tuple[str, str]:
    """Read a `NAME=VALUE` argument."""
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name.strip(), value.strip()


def condition(text: str) -> Condition:
    """Read a `--where` argument, such as `split=test` or `ita<41`."""
    from segmentation.results.attributes import Condition

    try:
        parsed = Condition.parse(text)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None
    return parsed._replace(value=parsed.value.strip())


def positive(text: str) -> int:
    """Read a count of at least one."""
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)
