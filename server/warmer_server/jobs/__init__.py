"""Work too long for a call."""
