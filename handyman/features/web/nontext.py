"""Replaces a page's formulas, icons, checkboxes and frames with text."""

from typing import Any

from lxml import html  # type: ignore[import-untyped]

Element = Any

# KaTeX and Wikipedia draw a formula a second time, beside its MathML.
_FORMULA = "ancestor::*[@class='katex' or contains(@class, 'mwe-math-element')][1]"
_JOINTS = {"mfrac": "/", "msup": "^", "msub": "_"}


def spell_out(root: Element) -> None:
    for formula in root.xpath("//math"):
        tex = formula.xpath("string(.//annotation[contains(@encoding, 'tex')])") or formula.get("alttext")
        whole = next(iter(formula.xpath(_FORMULA)), formula)
        _replace(whole, f"${(tex or _linear(formula)).strip()}$")
    for formula in root.xpath("//script[starts-with(@type, 'math/tex')]"):
        _replace(formula, f"${formula.text or ''}$")
    # Only in a table is an icon apt to be the content, as in a comparison of features.
    for icon in root.xpath("//td//svg"):
        _replace(icon, icon.get("aria-label") or icon.xpath("string(title)"))
    for box in root.xpath("//li//input[@type='checkbox'] | //td//input[@type='checkbox']"):
        box.tail = " " + (box.tail or "")
        _replace(box, "[ ]" if box.get("checked") is None else "[x]")
    for frame in root.xpath("//frame[@src] | //iframe[@src]"):
        source = frame.get("src")
        # On a page with words of its own, a frame is mostly an advertisement or a tracker.
        if frame.tag == "frame" or not root.xpath("//p[normalize-space()]"):
            _replace(frame, "Frame: ")
            frame.tag = "div"
            frame.append(html.Element("a", href=source))
            frame[0].text = source


def _replace(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text


def _linear(element: Element) -> str:
    """Flatten MathML, keeping operators such as `/`."""
    parts = [_linear(child) for child in element]
    if element.tag in _JOINTS:
        return _JOINTS[element.tag].join(part if part.isalnum() else f"({part})" for part in parts)
    text = (element.text or "").strip() + "".join(parts)
    return f"sqrt({text})" if element.tag == "msqrt" else text
