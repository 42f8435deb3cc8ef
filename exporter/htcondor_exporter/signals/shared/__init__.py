"""What several signals use. No file here is a signal."""
