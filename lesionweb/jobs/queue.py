"""Wake workers. A message carries nothing, so a lost one only delays work until the next sweep."""

import json
import logging
from functools import cache
from typing import Any

from django.conf import settings
from django.db import close_old_connections, connection, transaction
from django.utils.module_loading import import_string
from huey import Huey, PostgresHuey, SqliteHuey
from huey.registry import Message
from huey.serializer import Serializer

from lesionweb.jobs.claims import living_workers

logger = logging.getLogger(__name__)


class JsonSerializer(Serializer):  # type: ignore[misc]
    def _serialize(self, data: Message) -> bytes:
        return json.dumps(data._asdict()).encode()

    def _deserialize(self, data: bytes) -> Message:
        return Message(**json.loads(data))


@cache
def _task() -> Any:
    common = {"results": False, "immediate": False, "serializer": JsonSerializer()}
    if connection.vendor == "postgresql":
        login = {
            key: value for key, value in connection.get_connection_params().items() if isinstance(value, str | int)
        }
        huey = PostgresHuey("lesionweb", **common, **login)
    else:
        huey = SqliteHuey("lesionweb", filename=str(settings.DATA / "queue.sqlite3"), timeout=30, fsync=False, **common)
    return huey.task()(_take_turn)


def queue() -> Huey:
    return _task().huey


def wake_workers() -> None:
    """Tell the workers that there is work, once the current transaction commits."""
    transaction.on_commit(_top_up, robust=True)


def _top_up() -> None:
    for _ in range(max(1, living_workers().count()) - queue().pending_count()):
        _task()()


def _take_turn() -> None:
    close_old_connections()
    if work_once():
        wake_workers()


def work_once() -> bool:
    """Give each kind of job one short turn, so that none starves another. Say whether any had work."""
    return any([import_string(job)() for job in settings.JOBS])  # noqa: C419  Every job gets its turn.
