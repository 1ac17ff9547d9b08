"""The flat tables that hold a set of programs, and what follows from them alone."""
