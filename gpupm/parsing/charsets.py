"""Bytes to text."""

import chardet

# What users' editors and agencies save. Given every code page that exists, a detector takes one ù
# for Baltic, and it cannot tell those of other Latin alphabets from cp1252 in a few words either.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251")
_ENCODINGS += ("big5hkscs", "gb18030", "cp932", "cp949")  # type: ignore[assignment]


def encoding_of(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"
