"""What can be said of a catalog before anyone searches it."""
