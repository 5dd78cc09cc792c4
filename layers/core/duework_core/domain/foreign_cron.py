"""Explains why a schedule in another cron dialect, such as EventBridge's or Quartz's, is refused.

It suggests a five-field expression only where that means exactly the same.
"""

import re

# The reason for the refusal, and the equivalent five-field expression if there is one.
Explained = tuple[str, str | None]

_DIALECT = "this is EventBridge's or Quartz's syntax, not crontab's"


def explain(text: str, field_names: str) -> Explained:
    if text.lower().startswith("rate("):
        return "rate(...) is EventBridge's syntax. Use every_seconds with starts_at", None
    if text.lower().startswith("at("):
        return "at(...) happens once, and a rule repeats. Create a reminder or a timer", None
    wrapped = re.fullmatch(r"(?i)cron\((.*)\)", text)
    fields = (wrapped[1] if wrapped else text).split()
    if not wrapped and "(" in text:
        return _DIALECT, None
    question_marks = [position for position, field in enumerate(fields) if field == "?"]
    if len(fields) == 6 and question_marks in ([2], [4]):  # EventBridge puts a year last
        return _from_quartz(["0", *fields])
    if not wrapped and len(fields) in (6, 7) and question_marks in ([3], [5]):  # Quartz puts seconds first
        return _from_quartz([*fields, "*"][:7])
    if question_marks or wrapped:
        # Among the dialects that use ?, some number Sunday 0 and some 1, so a numbered weekday is ambiguous.
        is_unambiguous = (
            len(fields) == 5 and question_marks in ([2], [4]) and not re.search(r"[\d/L]", fields[4].upper())
        )
        return _DIALECT, " ".join(fields).replace("?", "*") if is_unambiguous else None
    wrong_count = f"needs five fields ({field_names}), not {len(fields)}"
    if len(fields) != 6:
        return wrong_count, None
    # If the last field could be a year, we can't tell whether the extra field is the first or the last.
    could_be_year = fields[5].startswith("*") or re.search(r"\d{4}", fields[5])
    if fields[0] != "0" or could_be_year or fields[3] != "*":
        return f"{wrong_count}. There is none for seconds or a year: use starts_at and ends_at", None
    return wrong_count, " ".join(fields[1:])


def _from_quartz(fields: list[str]) -> Explained:
    """Translate Quartz's seven fields, in which seconds come first, the year comes last, and Sunday is 1."""
    second, *five, year = (field.replace("?", "*") for field in fields)
    if second != "0":
        return f"{_DIALECT}, which has no seconds. Use every_seconds or rrule, with starts_at", None
    if year != "*":
        return f"{_DIALECT}, which has no year. Use starts_at and ends_at", None
    # A step such as 2/3 would run on to 7, which crontab reads as Sunday again. 0, 8 and 9 are not days in Quartz.
    if re.search(r"[^*]/|(?<![\d#])0|[89]", five[4]):
        return _DIALECT, None
    five[4] = re.sub(r"(?<![#/])[1-7]", lambda day: str(int(day[0]) - 1), five[4])
    return _DIALECT, " ".join(five)
