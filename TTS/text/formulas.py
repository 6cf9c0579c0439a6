"""Finding LaTeX in a text, where `$5 or $10` is none, and reading what is only arithmetic."""

import re

from TTS.text.languages import get_language
from TTS.text.rules.rule import table

# A formula holds no blank line and no second opening mark, so that a text is scanned once.
# Between single dollars it also holds no sentence's end, and prices do not have their shape.
FORMULA = (
    r"(?<!\$)\$\$(?!\$)(?:(?!\$\$|\n\s*\n)[\s\S]){1,2000}\$\$"
    r"|\\\[(?:(?!(?<!\\)\\[\[\]]|\n\s*\n)[\s\S]){1,2000}\\\]"
    r"|\\\((?:(?!\\[()]).){1,500}\\\)"
    r"|\\begin\{(?P<environment>\w+\*?)\}"
    r"(?:(?!\\begin\{(?P=environment)\})[\s\S]){1,2000}?\\end\{(?P=environment)\}"
    r"|(?<![\w\\$])\$(?![\s$])(?:\\\$|(?![.!?] )[^$\n]){1,300}(?<![\s\\])\$(?![\w$])"
    r"|(?<![\w\\$])\$ (?=[^$\n]{0,300}[\\^])(?:(?![.!?] )[^$\n]){1,300} \$(?![\w$])"
    r"|\\(?:boxed|frac|sqrt)(?:\{(?:[^{}\n]|\{[^{}\n]{0,80}\}){1,200}\}){1,2}"
)

_DELIMITERS = re.compile(r"^(?:\$\$?|\\[\[(])|(?:\$\$?|\\[\])])$")
_WRAPPER = re.compile(r"\\(?:boxed|text|textbf|mathrm|mathbf)\{([^{}]*)\}")
_SIGNS = table(r"\times=×, \cdot=×, *=×, \div=÷, /=÷, \pm=±, +=+, <=<, >=>") | {"=": "="}
_PLAIN = re.compile(r"(?:[^\W_]|[\s.,%$°+×÷±<>=/])+")


def is_formula(found: str) -> bool:
    """Words without any of TeX's marks are prose that happens to lie between two signs."""
    inside = _DELIMITERS.sub("", found)
    if re.search(r"[\\^_={]", inside):
        return True
    return bool(re.search(r"\w", inside)) and not re.search(r"\s[^\W\d]{2,}|[a-z]{3}", inside)


def as_plain_text(formula: str, language: str) -> str | None:
    r"""`2 × x = 6` for `$2 \times x = 6$`, or None for a formula that the rules cannot read."""
    text = _DELIMITERS.sub("", formula)
    text = _WRAPPER.sub(r"\1", _WRAPPER.sub(r"\1", text))
    text = re.sub(r"\\[,;! ]", " ", re.sub(r"\\([%$])|\{(,)\}", r"\1\2", text))
    text = re.sub(r"\\[a-z]+|[*/+<>=]", lambda sign: f" {_SIGNS.get(sign[0], sign[0])} ", text)
    text = re.sub(r"(?<=\d)(?=[^\W\d])", " ", text)  # 2x is not "two times"
    text = re.sub(r"\\[dt]?frac \{(\d)\}\{(\d|10)\}", _simple_fraction, text)
    if minus := get_language(language).signs.get("-"):
        text = text.replace("-", f" {minus} ")
    return " ".join(text.split()) if _PLAIN.fullmatch(text) else None


def _simple_fraction(fraction: re.Match[str]) -> str:
    numerator, denominator = fraction.groups()
    mark = "/" if 0 < int(numerator) < int(denominator) else " ÷ "
    return f" {numerator}{mark}{denominator} "
