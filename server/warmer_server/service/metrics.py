"""What a server counts. Each process writes to its own mapped file, and a scrape adds them up."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_SCREENS = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200)

CALLS = Counter("warmer_calls", "Calls that have ended.", ["method", "code", "reason"])
CALL_SECONDS = Histogram(
    "warmer_call_seconds",
    "How long admitted calls took, their wait for a turn included.",
    ["method"],
    buckets=_SECONDS,
)
CALLS_IN_FLIGHT = Gauge(
    "warmer_calls_in_flight",
    "Calls that are running or waiting, as of the last second.",
    ["limit"],
    multiprocess_mode="livesum",
)
HEALTHY = Gauge(
    "warmer_healthy", "1 if every worker can serve, else 0.", multiprocess_mode="livemin"
)
SEARCHES_STARTED = Counter("warmer_searches_started", "Searches started.", ["catalog"])
SEARCH_SCREENS = Histogram(
    "warmer_search_screens",
    "The screens of searches that have ended, by how they did.",
    ["catalog", "state"],
    buckets=_SCREENS,
)
SEARCHES_REOPENED = Counter(
    "warmer_searches_reopened",
    "Ends of searches that an undo or an update took back.",
    ["catalog", "state"],
)
MODEL_VERSION = Gauge(
    "warmer_model_version",
    "The model behind the latest search started, or 0 for none.",
    ["catalog"],
    multiprocess_mode="mostrecent",
)
