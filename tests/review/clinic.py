"""Synthetic datasets in a real installation, and a person at the editor who looks only at what the screen shows."""

import json
import re
from io import BytesIO

import numpy as np
from PIL import Image

from tests.installation import PASSWORD

HEIGHT, WIDTH = 600, 800
SPOT = 300, 420
"""Where each photo has a blue square of 8 pixels, as x and y when it is upright."""


def block(left, top, right, bottom, shape=(HEIGHT, WIDTH)):
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


def first_reference():
    """A block with a hole, and noise in one corner that any smoothing or scaling would alter."""
    mask = block(200, 150, 500, 400) & ~block(440, 200, 460, 220)
    mask[:20, :20] = np.random.default_rng(0).random((20, 20)) < 0.5
    return mask


def make_rows():
    """Runs inside the installation, and prints what the tests need to know."""
    from django.test import Client

    from lesionweb.accounts.models import User
    from lesionweb.datasets.cases.photos import new_case
    from lesionweb.datasets.models import Membership, Role
    from lesionweb.datasets.services import create_dataset
    from tests.factories import add_case, finished_run, set_reference

    users = [User.objects.create_user("ana", password=PASSWORD), *map(User.objects.create_user, ("ben", "rater"))]
    drawing, scored = (create_dataset(name=name, owner=users[0], synthetic=True) for name in ("Drawing", "Scored"))
    for user, role in zip(users[1:], (Role.EDITOR, Role.BLIND_RATER), strict=True):
        Membership.objects.create(dataset=drawing, user=user, role=role)

    pixels = np.full((HEIGHT, WIDTH, 3), (220, 180, 160), np.uint8)
    pixels[block(SPOT[0] - 4, SPOT[1] - 4, SPOT[0] + 4, SPOT[1] + 4)] = 0, 0, 255
    for name in ("upright", "rotated", "tools", "draft", "shared", "touch", "blind", "boxed"):
        out, exif = BytesIO(), Image.Exif()
        exif[0x0112] = 6 if name == "rotated" else 1
        Image.fromarray(np.rot90(pixels) if name == "rotated" else pixels).save(out, "JPEG", exif=exif, quality=95)
        case = new_case(dataset=drawing, name=name, content=out.getvalue(), filename="a.jpg", attributes={})
        case.save()
        set_reference(case, first_reference())

    add_case(scored, "fine", seed=1)
    add_case(scored, "misplaced", seed=2, reference=block(0, 0, 20, 20, (96, 128)))
    add_case(scored, "too wide", seed=3, reference=block(0, 0, 128, 96, (96, 128)))
    add_case(scored, "unlabelled", seed=4, reference=False)
    sessions = {}
    for user in users:
        (client := Client()).force_login(user)
        sessions[user.username] = client.session.session_key
    cases = {case.name: case.pk for dataset in (drawing, scored) for case in dataset.cases.all()}
    run = finished_run(scored, "threshold", "otsu")
    blind = f"/blind/{drawing.cases.get(name='blind').blind_id}/"
    print(json.dumps({"sessions": sessions, "cases": cases, "blind": blind, "run": run.pk, "dataset": scored.pk}))


class Desk:
    def __init__(self, page, clinic, username="ana"):
        self.page, self.clinic = page, clinic
        page.context.add_cookies([{"name": "sessionid", "value": clinic.sessions[username], "url": clinic.url}])

    def open(self, name, view="edit/"):
        self.page.goto(f"{self.clinic.url}/cases/{self.clinic.cases[name]}/{view}")
        return self.ready()

    def open_blind(self):
        self.page.goto(self.clinic.url + self.clinic.blind)
        return self.ready()

    def ready(self):
        self.page.locator("body[data-ready]:not(.busy)").wait_for()
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def press_and_leave(self, key):
        with self.page.expect_navigation():
            self.press(key)

    def find_spot(self, pane=0):
        """Return the middle of the blue square on the screen, and how many screen pixels a photo's pixel spans."""
        self.page.keyboard.down("h")
        box = self.page.locator(".pane").nth(pane).bounding_box()
        shot = np.asarray(Image.open(BytesIO(self.page.screenshot(clip=box))).convert("RGB")).astype(int)
        self.page.keyboard.up("h")
        rows, columns = np.nonzero(shot[..., 2] - shot[..., 0] > 95)
        return box["x"] + columns.mean() + 0.5, box["y"] + rows.mean() + 0.5, len(rows) ** 0.5 / 8

    def on_screen(self, x, y, shape=(HEIGHT, WIDTH)):
        """Where a point of the photo lies while the whole photo is shown."""
        box = self.page.locator("#pane").bounding_box()
        scale = min(box["width"] / shape[1], box["height"] / shape[0])
        return (
            box["x"] + box["width"] / 2 + (x - shape[1] / 2) * scale,
            box["y"] + box["height"] / 2 + (y - shape[0] / 2) * scale,
        )

    def drag(self, *points, button="left"):
        self.page.mouse.move(*points[0])
        self.page.mouse.down(button=button)
        for point in points[1:]:
            self.page.mouse.move(*point)
        self.page.mouse.up(button=button)

    def encircle(self, left, top, right, bottom, shape=(HEIGHT, WIDTH), **options):
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
        self.drag(*(self.on_screen(*corner, shape) for corner in corners), **options)

    def history(self, name):
        """Return the stored masks of a case, newest first."""
        url, get = self.clinic.url, self.page.request.get
        links = re.findall(r"/references/\d+/mask.png", get(f"{url}/cases/{self.clinic.cases[name]}/").text())
        return [np.asarray(Image.open(BytesIO(get(url + link).body()))) > 0 for link in links]
