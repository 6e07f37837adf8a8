"""The processes behind `warmer serve`."""
