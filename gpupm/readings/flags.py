"""Columns that say whether a value is valid."""

import re
import unicodedata

import numpy as np
import pandas as pd

from ..errors import InputError, listing, option
from ..job.settings import Table
from ..parsing.sheets import Sheet
from .agencies import FLAG, INVALID_FLAGS, VALID_FLAGS, Format, key
from .columns import bare, named, recognise

_YES, _NO = ("true", "yes", "y", "t", "v"), ("false", "no", "n", "f")


def flag_columns(sheet: Sheet, spec: Table, variable: str, column: int) -> list[int]:
    """Those named for the variable or, failing that, for none. Of several with one name, each
    speaks for the column before it."""
    if "flag" in spec.columns:
        return [named(sheet, spec.columns["flag"])]
    keys = [key(title) for title in sheet.header]
    stems = {place: match[1] for place, name in enumerate(keys) if (match := FLAG.fullmatch(name))}
    own = key(bare(sheet.header[column]))
    named_for_it = [
        place
        for place, stem in stems.items()
        if stem and (stem in (own, keys[column]) or (recognise(stem) or [""])[0] == variable)
    ]
    general = [place for place, stem in stems.items() if stem in ("", "data")]
    return named_for_it or [p for p in general if keys.count(keys[p]) == 1 or p == column + 1]


def is_flagged(flags: pd.Series, title: str, kind: Format, must_know: bool) -> np.ndarray:
    """With `must_know`, flags of unknown meaning are an error, unless every row has the same."""
    verdicts = {text: _is_valid(text, key(title), kind) for text in flags.unique()}
    unknown = [text for text, valid in verdicts.items() if valid is None]
    # The sign of -1 matters, and the way that an accent is encoded does not.
    kinds = {
        unicodedata.normalize("NFKC", t).casefold()
        for t, valid in verdicts.items()
        if valid is not False
    }
    if must_know and unknown and len(kinds) > 1:
        kept = flags[flags.map(verdicts).ne(False)]
        example = option("where", {title: [kept.value_counts().idxmax()]})
        raise InputError(
            f"column '{title}' has flags whose meaning is not known: {listing(unknown)}. "
            f"List those of the rows to keep, as in {example}."
        )
    return flags.isin([text for text, valid in verdicts.items() if valid is False]).to_numpy()


def _is_valid(text: str, title: str, kind: Format) -> bool | None:
    words = {key(text), *map(key, text.split()[:1])}  # a unit may follow, as in `S ugm-3`
    if words & {*INVALID_FLAGS.split(), *kind.invalid}:
        return False
    if re.search(r"valid(ity|ité)?$", title):
        text = text.replace("\N{MINUS SIGN}", "-")
        is_number = re.fullmatch(r"[-+]?\d+(\.0*)?", text)
        if is_number or key(text) in (*_YES, *_NO):
            yes = float(text) > 0 if is_number else key(text) in _YES
            return yes != title.endswith("invalid")
    return True if kind.invalid or not text or words & set(VALID_FLAGS.split()) else None
