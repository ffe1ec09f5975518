"""What references and predictions have in common."""

from typing import TYPE_CHECKING, Any, Self

from django.db import models

from lesionweb.storage.files import is_sound, mend, read_stored, store

if TYPE_CHECKING:
    from segmentation.arrays import Mask


class WriteOnce(models.Model):
    """A row that finished runs rely on, and which therefore never changes."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A stored {self._meta.verbose_name} never changes; add a new one.")
        super().save(*args, **kwargs)


class StoredMask(models.Model):
    """A mask's file, with what pages need to show it without opening that."""

    mask = models.FileField(db_index=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    area = models.PositiveIntegerField()
    outline = models.JSONField(default=list, help_text="Rings of x, y, x, y…, as fractions of the width and height.")

    class Meta:
        abstract = True

    @classmethod
    def from_mask(cls, mask: Mask, **fields: Any) -> Self:
        """Write the mask's file and return its row, unsaved."""
        import numpy as np

        from segmentation.io.masks import encode_mask
        from segmentation.outlines import trace

        return cls(
            mask=store(encode_mask(mask), "masks", ".png"),
            height=mask.shape[0],
            width=mask.shape[1],
            area=int(np.count_nonzero(mask)),
            outline=trace(mask),
            **fields,
        )

    def read_bytes(self) -> bytes:
        return read_stored(self.mask)

    def read(self) -> Mask:
        from segmentation.io.masks import read_encoded_mask

        return read_encoded_mask(self.read_bytes())

    def mend(self, mask: Mask) -> bool:
        """Write a missing or damaged file again, if `mask` is what it held. Say whether it was."""
        from segmentation.io.masks import encode_mask
        from segmentation.outlines import trace

        content = encode_mask(mask)
        alike = (*mask.shape, int(mask.sum()), trace(mask)) == (self.height, self.width, self.area, self.outline)
        if same := bool(alike and is_sound(str(self.mask), content)):
            mend(self.mask, content)
        return same
