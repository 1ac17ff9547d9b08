"""The ways that tables and drawings can be written, apart from the code that writes them, which is slow to import."""

TABLE_FORMATS = ("parquet", "arrow", "csv")
DRAWING_FORMATS = ("svg", "png", "pdf", "dot")
CLUSTERINGS = ("scope", "region", "none")

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
"""A spreadsheet would run text that starts so as a formula. In CSV, such text gets a `'` in front."""

MOST_NODES = 150
"""A drawing of more is hard to read, and slow to lay out."""
