"""Take the manual's pictures. Needs the test extra and Chromium.

Usage: python assets/make_pictures.py
"""

import sys
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
from browser.driver import Visitor, chromium, server  # noqa: E402
from browser.test_task import Observer, done_earlier  # noqa: E402

# Shares of the slider's length: from its default to the right, to the left, and back.
DRAG = 0.5 + 0.3 * np.sin(np.linspace(0, 2 * np.pi, 24, endpoint=False))
FRAME_MS = 160
POINTER = np.array([(0, 0), (0, 21), (5, 16), (9, 24), (12, 22), (9, 15), (15, 15)])


def screenshot(visitor: Visitor) -> Image.Image:
    visitor.wait(lambda: len(visitor.plots()) >= 2)
    visitor.page.wait_for_timeout(1500)
    return Image.open(BytesIO(visitor.page.screenshot())).convert("RGB")


def picture(visitor: Visitor, name: str) -> None:
    visitor.page.mouse.move(0, 0)
    small = screenshot(visitor).quantize(256, kmeans=1)
    small.save(HERE / f"{name}.png", optimize=True)


def moving_picture(visitor: Visitor, setting: str, name: str) -> None:
    """A drag of one slider. A screenshot has no pointer, so one is drawn in."""
    box, mouse = visitor.slider(setting).bounding_box(), visitor.page.mouse
    path = [(box["x"] + share * box["width"], box["y"] + box["height"] / 2) for share in DRAG]
    mouse.move(*path[0])
    mouse.down()
    frames = []
    for place in path:
        mouse.move(*place)
        frames.append(screenshot(visitor))
        ImageDraw.Draw(frames[-1]).polygon((POINTER + place).ravel().tolist(), "white", "black")
    mouse.up()
    # With one palette for all frames, the file need hold only what changes.
    strip = Image.fromarray(np.vstack(frames)).quantize(255)
    width, height = frames[0].size
    first, *others = (strip.crop((0, y, width, y + height)) for y in range(0, strip.height, height))
    first.save(HERE / f"{name}.gif", save_all=True, append_images=others, duration=FRAME_MS, loop=0)


def lecturer(visitor: Visitor) -> None:
    moving_picture(visitor.open(plots=4), "sigma_ltc", "explore")
    picture(visitor.open("page=criterion"), "criterion")
    visitor.open("models=BFW&large_type=1", plots=4).click("Pin")
    visitor.slide("sigma_ltc", 0.3)
    picture(visitor, "pinned")


def student(visitor: Visitor) -> None:
    visitor.open("page=learn&lesson=repulsion&step=try&answer=2", plots=2).slide("sigma_ltc", 0.6)
    picture(visitor, "lesson")
    Observer(visitor, **done_earlier(runs=8)).results()
    picture(visitor, "task")


def researcher(visitor: Visitor) -> None:
    visitor.open("page=fit").click("Try an example")
    visitor.see("Open in Explore")
    picture(visitor, "fit")
    visitor.choose("History")
    visitor.see("Weights are in probits")
    picture(visitor, "history")
    visitor.go("Plan")
    visitor.page.set_default_timeout(120_000)  # A plan fits thousands of observers.
    visitor.see("80%")
    picture(visitor, "plan")


if __name__ == "__main__":
    with server() as (address, _), chromium() as browser:
        for user in lecturer, student, researcher:
            visitor = Visitor(browser, address, size=(1440, 810))
            user(visitor)
            visitor.page.close()
