"""Cypher as text: its tokens and clauses, and keeping a query clear of what Kùzu 0.11.3 answers wrongly."""
