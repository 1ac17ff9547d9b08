"""What drawings and reports read from the graph. Kùzu starts on it while their libraries are imported."""

from graphstore.analytics import fetching

CONTROLS = fetching.FEEDS.replace("FEEDS", "CONTROLS")

FOR_DRAWING = (fetching.OPS, fetching.FEEDS, CONTROLS, fetching.REFERENCES, fetching.FUNCTIONS, fetching.SCOPES)
FOR_REPORT = (*fetching.FOR_DATAFLOW, fetching.VALUE_NAMES)
