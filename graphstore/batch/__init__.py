"""Takes a corpus of files through a pipeline, text to text, on many processes."""
