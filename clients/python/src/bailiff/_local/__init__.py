"""The calls that need no server. They drive the program, which alone reads gates and texts."""
