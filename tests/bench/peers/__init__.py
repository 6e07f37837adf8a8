"""Other searchers, to measure ours against. Each lists the settings that it is tuned over."""
