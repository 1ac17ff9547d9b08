"""Sequential and recursive algorithms. Each takes integer arrays and returns a plan for steps to apply."""
