"""What a column's name says about its contents."""

import re

_SUBJECTS = (
    "patient|subject|participant|person|customer|client|user|member|household|borrower|applicant"
)
_RECORDS = (
    "account|acct|application|card|case|contract|invoice|loan|order|phone|policy|record|serial"
)
_NUMBERED = r"[\W_]?(id|no\.?|nr\.?|num|number|key|ref|name|#)"
_SUBJECT = re.compile(f"(?i)({_SUBJECTS})({_NUMBERED})?")
_IDENTIFIER = re.compile(
    rf"(?i:(^|[\W_])(id|uuid|ssn)$|^id[\W_]|({_SUBJECTS}|{_RECORDS}){_NUMBERED}$"
    rf"|^({_SUBJECTS}|account|phone|unnamed: \d+|rownames)$)|[a-z]I[dD]$|번호$"
)
_DATE = re.compile(
    r"(?i)(^|[\W_])(date|datum|dob|opened|closed|created|joined)($|[\W_])|[a-z]Date$"
)
_POSTCODE = re.compile(r"(?i)(^|[\W_])(zip|plz)(\d|[\W_]?code)?$|post(al)?[\W_]?code$|우편번호$")


def names_rows(name: object) -> bool:
    return bool(_IDENTIFIER.search(str(name))) and not names_postcodes(name)


def names_subjects(name: object) -> bool:
    return bool(_SUBJECT.fullmatch(str(name)))


def names_dates(name: object) -> bool:
    return bool(_DATE.search(str(name)))


def names_postcodes(name: object) -> bool:
    return bool(_POSTCODE.search(str(name)))
