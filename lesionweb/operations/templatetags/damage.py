from contextlib import suppress

from django.template import Library

from lesionweb.datasets.models import Case
from lesionweb.storage.files import Damaged

register = Library()


@register.simple_tag
def damage_of(case: Case) -> str:
    """Say what is wrong with the file of a case's photo or reference, if anything. It reads both."""
    try:
        with suppress(OSError):  # An outage is not damage.
            case.read_photo()
            if case.reference:
                case.reference.read_bytes()
    except Damaged as error:
        return str(error)
    return ""
