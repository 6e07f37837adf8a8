"""What a server's processes use, all together. Each function takes the id of the first one."""

import psutil


def _family(pid):
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def cpu_seconds(pid):
    return sum(sum(process.cpu_times()[:2]) for process in _family(pid))


def pss(pid):
    """Bytes in memory, counting a shared page once. Linux only."""
    return sum(process.memory_full_info().pss for process in _family(pid))


def rss(pid):
    """Bytes in memory, counting a shared page for each process. It needs no privilege."""
    return sum(process.memory_info().rss for process in _family(pid))
