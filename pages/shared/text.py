"""Users' text stays text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from dynsurv_core.errors import InputError

_WORD_JOINER = "\u2060"


def escape(text: str) -> str:
    """For anything that renders Markdown: labels, captions, alerts, tabs, and the options of radios and pills.

    Select boxes, `st.dataframe` and `st.text` show text as it is, and need none of this.
    """
    # Bare links, icons and emoji are found after backslashes are read, so an invisible character breaks them up.
    text = re.sub(r"(?i)(:(?=\S)|@|www(?=\.))", rf"\1{_WORD_JOINER}", text.strip())
    text = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
    return "  \n".join(line.strip() for line in text.splitlines())


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show an InputError as a message and carry on after the block. A whole page is inside one of these already."""
    try:
        yield
    except InputError as error:
        st.error(escape(str(error)))
