"""What the graph says beyond the tables' own columns, computed from them."""
