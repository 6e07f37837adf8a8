"""Arrays in, arrays out: spaces, beliefs, policies, learning and analysis."""
