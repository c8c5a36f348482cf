"""Small drawings of the two experiments, as SVG. Each has three places in a row."""

import numpy as np
from markupsafe import Markup

from choicescope.arrays import Floats
from choicescope.criterion.simulate import to_letters
from choicescope_app import theme
from choicescope_app.markup import html

PLACES = (32, 96, 160)
MIDDLE = 31
# The cued image and the other, each about its own centre.
IMAGES = {
    "house": (theme.CUED, "M0-12 13 0H9V11H3V3H-3V11H-9V0H-13z"),
    "tree": (theme.OTHER, "M0-13 7-3H4L11 7H2V13H-2V7H-11L-4-3H-7z"),
}


def _drawing(label: str, *parts: str) -> Markup:
    whole = '<svg viewBox="0 0 192 76" role="img" aria-label="{}">{}</svg>'
    return html(whole, label, Markup().join(parts))


def _labels(*labels: str) -> Markup:
    label = '<text x="{}" y="73">{}</text>'
    return Markup().join(html(label, *each) for each in zip(PLACES, labels, strict=True))


def _said(choice: str) -> str:
    return html('<tspan class="choice">“{}”</tspan>', choice) if choice else ""


def _radius(size: float) -> str:
    """Far more different than the real rings, which people can barely tell apart."""
    return f"{18 + 7 * np.clip(size, -1.6, 1.6):.1f}"


def _ring(x: int, size: float, colour: str = theme.INK) -> Markup:
    return html(
        '<circle cx="{0}" cy="{1}" r="{2}" fill="none" stroke="{3}" stroke-width="2"/>'
        '<text x="{0}" y="{1}" dy="4">{4}</text>',
        *(x, MIDDLE, _radius(size), colour, to_letters(np.array([size]))),
    )


def _criterion(x: int, was: float, now: float, colour: str) -> Markup:
    return html(
        '<circle class="criterion" cx="{0}" cy="{1}" r="{2}" stroke="{3}">'
        '<animate attributeName="r" from="{4}" to="{2}" dur="0.5s"/></circle>',
        *(x, MIDDLE, _radius(now), colour, _radius(was)),
    )


def three_rings(colour: str) -> Markup:
    rings = (_ring(x, size) for x, size in zip(PLACES, (-1, 0, 1), strict=True))
    return _drawing(
        "A small, a medium and a large ring, the last with a dashed criterion inside it",
        *rings,
        _criterion(PLACES[-1], 0.2, 0.2, colour),
        _labels("small", "medium", "large"),
    )


def ring_trial(
    earlier: Floats,
    ring: float | None,
    criterion: tuple[float, float] | None,
    colour: str,
    choice: str = "",
) -> Markup:
    """The two ``earlier`` rings, and the present one, on a criterion that moves (from, to)."""
    faded = zip(PLACES[1::-1], reversed(earlier), strict=False)
    parts = [_ring(x, size, theme.FAINT) for x, size in faded]
    if ring is not None:
        parts.append(_ring(PLACES[-1], ring))
    if criterion:
        parts.append(_criterion(PLACES[-1], *criterion, colour))
    back = [f"{lag} back" if lag <= len(earlier) else "" for lag in (2, 1)]
    now = _said(choice) or "now"
    return _drawing("The last rings and the present one", *parts, _labels(*back, now))


def _image(name: str, x: float, y: float, scale: float = 1) -> Markup:
    path = '<path fill="{}" d="{}" transform="translate({} {}) scale({})"/>'
    return html(path, *IMAGES[name], x, y, scale)


def _card(x: float, y: float, size: int, corner: int = 3) -> Markup:
    card = '<rect x="{0}" y="{1}" width="{2}" height="{2}" rx="{3}" fill="white" stroke="{4}"/>'
    return html(card, x - size / 2, y - size / 2, size, corner, theme.GREY)


def _cue(words: str) -> Markup:
    x = PLACES[0]
    said = html('<text x="{}" y="{}">{}</text>', x, MIDDLE + 15, words)
    return _card(x, MIDDLE, 48, corner=24) + _image("house", x, MIDDLE - 7, 0.7) + said


def _evidence(heights: Floats, steps: int) -> Markup:
    """A trace from 0, between thresholds at ±1, on an axis of so many steps."""
    left, width, reach = PLACES[-1] - 30, 48, 20
    x = left + width * np.arange(len(heights) + 1) / steps
    y = MIDDLE - reach * np.pad(heights, (1, 0)).clip(-1.4, 1.4)
    points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True))
    parts = [html('<polyline points="{}" fill="none" stroke="{}"/>', points, theme.COMBINED)]
    for name, level in zip(IMAGES, (MIDDLE - reach, MIDDLE + reach), strict=True):
        line = '<path d="M{} {}h{}" stroke="{}" stroke-dasharray="3 2"/>'
        parts.append(html(line, left, level, width, theme.GREY))
        parts.append(_image(name, left + width + 8, level, 0.45))
    return Markup().join(parts)


def cue_and_frames() -> Markup:
    x = PLACES[1]
    return _drawing(
        "A cue for a house, frames of a house and a tree, and evidence that rises to a threshold",
        _cue("likely"),
        _card(x - 10, MIDDLE - 10, 30) + _image("tree", x - 10, MIDDLE - 10, 0.85),
        _card(x + 10, MIDDLE + 10, 30) + _image("house", x + 10, MIDDLE + 10, 0.85),
        _evidence(np.array([0.15, 0.1, 0.3, 0.2, 0.5, 0.4, 0.7, 0.65, 1]), steps=10),
        _labels("cue", "frames", "evidence"),
    )


def cued_trial(
    cue: float, heights: Floats, steps: int, image: str = "", frame: int = 0, choice: str = ""
) -> Markup:
    """The cue's strength, the evidence so far, and any image that is on the screen."""
    x = PLACES[1]
    return _drawing(
        "The cue, the present frame and the evidence so far",
        _cue(f"{cue:.0%}"),
        _card(x, MIDDLE, 44),
        _image(image, x, MIDDLE, 1.2) if image else "",
        _evidence(heights, steps),
        _labels("cue", f"frame {frame}" if image else "", _said(choice) or "evidence"),
    )
