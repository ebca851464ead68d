"""Plain text escaped for each output format. Labels are stored unescaped."""

import re
import unicodedata

_GREEK = {
    letter: "\\" + convert_case(unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA"))
    for letters, convert_case in [("αβγδζηθικλμνξπρστυφχψω", str.lower), ("ΓΔΘΛΞΠΣΥΦΨΩ", str.title)]
    for letter in letters
} | {"ε": r"\varepsilon"}
_NOTATION = _GREEK | {"T*": "T^*", "w*": "w^*"}
_SIGNS = {"±": r"\pm", "≥": r"\geq", "≤": r"\leq", "∞": r"\infty", "−": "-", "×": r"\times", "·": r"\cdot"}
_OTHER_MATH = {
    symbol: "\\" + command
    for symbol, command in re.findall(
        r"(\S)=(\S+)",
        "ϵ=epsilon ϕ=phi ϑ=vartheta ς=varsigma µ=mu ℓ=ell ≈=approx ≠=neq ≡=equiv ∼=sim ∝=propto ≪=ll ≫=gg "
        "→=rightarrow ←=leftarrow ↔=leftrightarrow ⇒=Rightarrow ∈=in ∉=notin ⊂=subset ⊆=subseteq ∪=cup ∩=cap "
        "∅=emptyset ∀=forall ∃=exists ∑=Sigma ∏=Pi ∆=Delta ∂=partial ∇=nabla √=surd ⋆=star ∗=ast",
    )
} | {"′": "{}'"}
_LATEX = (
    {symbol: f"${command}$" for symbol, command in (_NOTATION | _SIGNS | _OTHER_MATH).items()}
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))  # TeX uses the Latin glyphs for these.
    | {character: "\\" + character for character in "&%$#_{}"}
    # After the \\ that ends a row, a bare [ or * would be read as its argument.
    | {character: "{" + character + "}" for character in "[]*"}
    # LaTeX's default font encoding has no glyphs for these.
    | {
        character: rf"{{\fontencoding{{T1}}\selectfont {character}}}"
        for character in "ĄąĘęĮįŲųǪǫÐðĐđÞþŊŋ«»‹›‚„˛"
    }
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
_LATEX_TOKEN = re.compile(r"[Tw]\*|([-',])(?=\1)|.")
_LATEX_NATIVE = re.compile(r"(?![ĦħĸĿŀŉŦŧ])[ -~À-ž†‡§¶]")
_LATEX_SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}

LATEX_CHARACTER_COMMAND = r"\tstarcharacter"
# XeTeX and LuaTeX define \Umathchar, and accept any character. pdfLaTeX accepts X if u8:X is defined.
LATEX_CHARACTER_DEFINITION = (
    rf"\providecommand{{{LATEX_CHARACTER_COMMAND}}}[2]"
    r"{\ifdefined\Umathchar#1\else\ifcsname u8:\detokenize{#1}\endcsname#1\else{[U+#2]}\fi\fi}%"
)

# mathtext would space a superscript * as a binary operator.
_MATHTEXT = {letter: f"${command}$" for letter, command in _GREEK.items()} | {"T*": "$T$*", "w*": "$w$*"}
_STANDALONE_NOTATION = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, _NOTATION))})(?!\w)")
_MATHTEXT_SAFE = re.compile(rf"[ -#%-\[\]-~†‡§¶{''.join(_GREEK | _SIGNS)}]*")


def join_lines(text: str) -> str:
    """Replace each run of line breaks and other control characters with a space."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def escape_latex(text: str) -> str:
    """Return LaTeX for any text. The result may need `LATEX_CHARACTER_DEFINITION`."""
    return _LATEX_TOKEN.sub(_escape_latex_token, unicodedata.normalize("NFC", join_lines(text)))


def _escape_latex_token(match: re.Match[str]) -> str:
    token = match[0]
    if match[1]:  # A repeated character would form a ligature.
        return token + "{}"
    if token in _LATEX:
        return _LATEX[token]
    if _LATEX_NATIVE.match(token):
        return token
    if script := _LATEX_SCRIPTS.get(unicodedata.decomposition(token).partition(" ")[0]):
        return f"{script}{{{escape_latex(unicodedata.normalize('NFKC', token))}}}"
    return f"{LATEX_CHARACTER_COMMAND}{{{token}}}{{{ord(token):04X}}}"


def format_latex_number(text: str) -> str:
    """Return a cell of numbers and signs, such as "≥ 1.2e-05", as one formula."""
    text = re.sub(r"e\+?(-?)0*(\d+)", r" × 10^{\1\2}", text)
    text = re.sub(r"(?<![\d.])1 × ", "", text)
    return "$" + "".join(_SIGNS.get(character, character) for character in text).replace(" (", r"\ (") + "$"


def escape_markdown(text: str) -> str:
    """Return Markdown that renders as `text` on one line."""
    return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", join_lines(text))


def escape_spreadsheet(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate the cell as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def escape_matplotlib(text: str) -> str:
    """Return text that matplotlib draws literally, with δ, T* and the like in italics if that is safe."""
    if text.startswith("_"):  # Legends skip such labels.
        text = " " + text
    if _MATHTEXT_SAFE.fullmatch(text):
        return _STANDALONE_NOTATION.sub(lambda match: _MATHTEXT[match[0]], text)
    return text.replace("$", r"\$")
