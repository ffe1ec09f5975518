"""How large an input may be. The library and the site read the same environment variables."""

import math
import os
from dataclasses import dataclass, fields
from typing import Self

from segmentation.errors import InputError

MB = 1024**2
GB = 1024**3


@dataclass(frozen=True)
class Limits:
    """Each field is set by the variable of its name, as in `LESIONWEB_MAX_MEGAPIXELS=200`."""

    max_megapixels: float = 100
    max_file_mb: float = 256
    max_table_mb: float = 32
    max_annotations_mb: float = 256
    max_archive_gb: float = 100
    max_archive_entries: float = 250_000
    max_model_mb: float = 512
    max_model_memory_gb: float = 4
    max_model_seconds: float = 60

    @classmethod
    def current(cls) -> Self:
        """Return the defaults, changed by the environment."""
        changes = {}
        for field in fields(cls):
            variable = f"LESIONWEB_{field.name.upper()}"
            if text := os.environ.get(variable):
                try:
                    changes[field.name] = float(text)
                except ValueError:
                    changes[field.name] = math.nan
                if not changes[field.name] > 0:
                    raise InputError(f"{variable} must be a positive number, not {text!r}.")
        return cls(**changes)

    def check_pixels(self, width: int, height: int) -> None:
        if width * height > self.max_megapixels * 1e6:
            raise InputError(
                f"The picture has {width:,} × {height:,} pixels, over the limit of "
                f"{self.max_megapixels:g} megapixels (LESIONWEB_MAX_MEGAPIXELS)."
            )

    def check_file(self, size: int) -> None:
        if size > self.max_file_mb * MB:
            raise InputError(
                f"The file holds {size / MB:,.1f} MB, over the limit of {self.max_file_mb:g} MB a file "
                "(LESIONWEB_MAX_FILE_MB)."
            )

    def check_table(self, size: int) -> None:
        if size > self.max_table_mb * MB:
            raise InputError(
                f"The table holds {size / MB:,.1f} MB, over the limit of {self.max_table_mb:g} MB a table "
                "(LESIONWEB_MAX_TABLE_MB)."
            )

    def check_annotations(self, size: int) -> None:
        if size > self.max_annotations_mb * MB:
            raise InputError(
                f"The file holds {size / MB:,.1f} MB, over the limit of {self.max_annotations_mb:g} MB of annotations "
                "(LESIONWEB_MAX_ANNOTATIONS_MB)."
            )

    def check_model(self, size: int) -> None:
        if size > self.max_model_mb * MB:
            raise InputError(
                f"The model holds {size / MB:,.1f} MB, over the limit of {self.max_model_mb:g} MB "
                "(LESIONWEB_MAX_MODEL_MB)."
            )

    def check_archive(self, *, entries: int = 0, unpacked: int = 0) -> None:
        if entries > self.max_archive_entries:
            raise InputError(
                f"The archive has too many entries: the limit is {self.max_archive_entries:,.0f} "
                "(LESIONWEB_MAX_ARCHIVE_ENTRIES)."
            )
        if unpacked > self.max_archive_gb * GB:
            raise InputError(
                f"The archive would unpack to more than the limit of {self.max_archive_gb:g} GB "
                "(LESIONWEB_MAX_ARCHIVE_GB)."
            )
