"""MLIR text to tables (`reader`) and back (`printer`).

Both run the grammar once for each distinct statement, and expand its instances with array operations.
"""
