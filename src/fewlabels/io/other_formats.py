"""Recognising files that hold no table, so that they are refused by name and not misread."""

import re

from fewlabels.errors import InputError

_OTHER_FILES = {
    rb"\x93NUMPY": "a NumPy array",
    rb"SQLite format 3": "a database or a project",
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"\{\\rtf": "a document",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"version https://git-lfs": "a Git LFS pointer (fetch the file with `git lfs pull`)",
    rb"ARROW1|FEA1|\x89HDF|\$FL[23]|<stata_dta>|[n-s][\x01\x02]\x01\0|\0{12}\xc2\xea|RD[XA]\d\n"
    rb"|X\n\0\0|HEADER RECORD\*|MATLAB ": "a statistics program's own file (save it as CSV)",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!": "an archive (unpack it first)",
}
_OTHER_TEXTS = {
    r"\s*<(?:\?xml|!doctype|html|table|\w+(?: [^<>]*)?>\s*<)": "XML or HTML",
    r"(?:\s*%.*\n|.*\n(?=@))?\s*@(?!data\b)\w+\{[^\s,]*,": "BibTeX (export RIS instead)",
    r"\s*%0 \w.*\n%\w ": "EndNote's tagged format (export RIS instead)",
    r"\s*RT [\w, ]+\n[A-Z]\w ": "RefWorks' tagged format (export RIS instead)",
    r"(?:.*\n){0,50}?<1>\n|Scopus\nEXPORT DATE": "a printout of references (export RIS instead)",
    r"[-+\d.,]+(?: +\d+:[-+\d.e]+){2,} *\n": "in the LIBSVM format, which `stream` reads",
    r"__label__\S+ ": "in fastText's format",
    r"(?:\s*(?:--|/\*).*\n)*\s*"
    r"(?:(?:create|drop) table|insert into) \S+ ?(?:\(|values|exists)": "SQL",
}
# Any text can be read as one column, so there the name must not speak against it.
_OTHER_ENDING = re.compile(
    r"\.(?!te?xt$|[ct]sv$|tab$|data?$|log$|li?st$|xlsx?$)(?:[a-z]{3,8}|md|py)$"
)


def refuse_binary(head: bytes) -> None:
    """Refuse a file whose first bytes are another format's signature."""
    for start, what in _OTHER_FILES.items():
        if re.match(start, head):
            raise InputError(f"It is {what}, not a table.")


def refuse_text(head: str) -> None:
    """Refuse a text that starts as another format does."""
    for start, what in _OTHER_TEXTS.items():
        if re.match(start, head, re.IGNORECASE):
            raise InputError(f"It is {what}, not a table. If it is one, give its --separator.")


def refuse_ending(name: str) -> None:
    """Refuse a text without a separator, if its file's ending is not a table's."""
    if _OTHER_ENDING.search(name):
        raise InputError("It is no table. If it holds one text a line, give --separator none.")
