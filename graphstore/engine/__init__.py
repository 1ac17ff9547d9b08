"""The graph in Kùzu: its schema, loading it from the tables, running Cypher on it, and the store file."""
