"""Natural language generation: from system acts to text that the database supports."""
