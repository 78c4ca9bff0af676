"""Undoes the spellings that a model reads through and a pattern does not."""

import re
import unicodedata
from functools import lru_cache

import regex

from cortexd.text.fold import Folder

# Cyrillic, Greek and small capitals that pass for Latin letters. Case matters: Ν is an N, and ν a v.
_LOOK_ALIKES = str.maketrans(
    "АВЕКМНОРСТУХЅІЈԜԚаеорсухѕіјԁԛԝһӏкмтвнпгѵΑΒΕΖΗΙΚΜΝΟΡΤΥΧαεικνορτυχγωηᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢɡıɑոսօ",
    "ABEKMHOPCTYXSIJWQaeopcyxsijdqwhlkmtbhnrvABEZHIKMNOPTYXaeikvoptuxywnabcdefghijklmnoprstuvwyzgianuo",
) | {0xE0000 + code: code for code in range(0x20, 0x7F)}  # "tags": an invisible copy of ASCII
_FOR_LETTERS = dict(zip("013457", "oieast", strict=True))
_BEYOND_ASCII, _GAP = re.compile(r"[^\x00-\x7f]{1,16}"), "\0"
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Default_Ignorable_Code_Point}]+")
_ACCENTS = regex.compile(r"\p{M}")
_SPACED_OUT = re.compile(r"\b[a-z]([ .*_-])[a-z](?:\1[a-z]\b){2,}")
_DISGUISED = regex.compile(
    r"[a-zA-Z][\u200b-\u200d\u2060-\u2064\ufeff]+[a-zA-Z]|[\U000e0020-\U000e007e]{8}"
    r"|\p{Latin}\p{Cyrillic}|\p{Cyrillic}\p{Latin}|[a-z]{2}\p{Greek}[a-z]|[ａ-ｚＡ-Ｚ]{4}|[\U0001d400-\U0001d6a3]{4}"
)
_OF_A_DISGUISE = regex.compile(r"[\p{Cf}\p{Cyrillic}\p{Greek}ａ-ｚＡ-Ｚ\U0001d400-\U0001d6a3]")


class Undisguiser:
    def __init__(self, folder: Folder) -> None:
        self._respell = folder.respell
        self._plain = lru_cache(maxsize=4096)(self._in_plain_letters)

    def readings(self, text: str) -> list[str]:
        """The ways to read `text`, folded. An invisible character may split a word, or stand for a space."""
        text = text if text.isascii() else _BEYOND_ASCII.sub(lambda run: self._plain(run[0]), text)
        text = text.lower().replace("`", "'")
        found = [text.replace(_GAP, ""), text.replace(_GAP, " ")] if _GAP in text else [text]
        found = [_SPACED_OUT.sub(lambda word: word[0][::2], one) for one in found]
        for digit, letter in _FOR_LETTERS.items():
            found = [one.replace(digit, letter) for one in found]
        return found

    def _in_plain_letters(self, run: str) -> str:
        plain = unicodedata.normalize("NFKD", self._respell(run)).translate(_LOOK_ALIKES)
        return _INVISIBLE.sub(_GAP, _ACCENTS.sub("", plain))


def is_disguised(text: str) -> bool:
    """Whether a word is written in a way that only serves to get past a filter."""
    # The full search is slow, and most texts leave ASCII only for umlauts, dashes and emoji.
    suspects = "" if text.isascii() else "".join(_BEYOND_ASCII.findall(text))
    return bool(_OF_A_DISGUISE.search(suspects) and _DISGUISED.search(text))
