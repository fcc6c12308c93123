"""What a column's name says about its contents."""

import re

_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|uuid)$|^id[\W_]|^unnamed: \d+$|^rownames$)|[a-z]I[dD]$|번호$"
)
_SERIAL = re.compile(
    r"(?i)((^|[\W_])(no|nr|key|ref|code|ssn)|num|nummer|number|nbr|account|acct|phone|#)\.?$"
)
_POSTCODE = re.compile(r"(?i)(^|[\W_])(zip|plz)(\d|[\W_]?code)?$|post(al)?[\W_]?code$|우편번호$")


def names_rows(name: object) -> bool:
    return bool(_IDENTIFIER.search(str(name))) and not names_postcodes(name)


def names_serial_numbers(name: object) -> bool:
    """It is weaker evidence than `names_rows`: a "number" may also be a count."""
    return bool(_SERIAL.search(str(name)))


def names_postcodes(name: object) -> bool:
    return bool(_POSTCODE.search(str(name)))
