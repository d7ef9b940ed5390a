"""Keeping users' names as plain text in Markdown, LaTeX and plots."""

import re
import unicodedata

from ..support.progress import printable

_LATEX = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},  # these act after \\, or join into ligatures
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': r'\texttt{"}',
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--", "—": "---", "’": "'",
    "†": r"\dag{}", "‡": r"\ddag{}", "§": r"\S{}", "…": r"\dots{}",
    "×": r"$\times$", "±": r"$\pm$", "−": "$-$", "·": r"$\cdot$",
    "↑": r"$\uparrow$", "↓": r"$\downarrow$", "→": r"$\to$", "≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$",
    "²": "$^2$", "α": r"$\alpha$", "β": r"$\beta$", "γ": r"$\gamma$", "Δ": r"$\Delta$", "λ": r"$\lambda$",
    "μ": r"$\mu$", "µ": r"$\mu$", "σ": r"$\sigma$", "\0": "-{}",
}  # fmt: skip
_LATEX_LETTERS = re.compile("[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ý]")  # what pdfLaTeX sets with no package


def escape_markdown(text: str) -> str:
    # An underscore inside a word, as in ssim_luma, is never emphasis.
    special = r"[\\`*|~$#]|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(|^[-+]"
    escaped = re.sub(special, r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def escape_latex(text: str) -> str:
    """A character that pdfLaTeX has no glyph for is given as its code point, so that the table always compiles."""
    text = unicodedata.normalize("NFC", printable(text))
    text = re.sub("-(?=-)", "\0", text)  # two hyphens would join into a dash
    return "".join(_LATEX.get(c) or (c if _LATEX_LETTERS.match(c) else f"(U+{ord(c):04X})") for c in text)


def escape_plot(text: str) -> str:
    """For matplotlib, which reads what stands between dollars as a formula."""
    return printable(text).replace("$", r"\$")
