"""Values for a query's parameters, from the text of a command line, a pipeline or a rule's header."""

import json
from typing import Any


def parameter_value(text: str) -> Any:
    """The JSON value that the text spells, or else the text itself."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
