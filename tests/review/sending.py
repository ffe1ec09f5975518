"""Save a mask as the editor does."""

import json
from io import BytesIO

import numpy as np

from lesionweb.review.run_length_encoding import encode_rle


def columns(start, stop):
    mask = np.zeros((96, 128), bool)
    mask[:, start:stop] = True
    return mask


def send(client, case, mask, *, blind=False, **fields):
    fields = {"based_on": "" if blind else case.reference_id or "", "size": "{1}x{0}".format(*mask.shape)} | fields
    file = BytesIO(json.dumps(encode_rle(mask)).encode())
    url = f"/blind/{case.blind_id}/save/" if blind else f"/cases/{case.pk}/edit/save/"
    response = client.post(url, fields | {"mask": file})
    case.refresh_from_db()
    return response
