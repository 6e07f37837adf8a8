"""The blocking client. What each method does is in `_operations`."""

from collections.abc import Callable
from functools import partial
from typing import Concatenate, ParamSpec, Self

import grpc

from warmer._operations import (
    Operation,
    Result,
    as_method,
    catalogs,
    exporting,
    inspection,
    learning,
    searches,
)
from warmer._transport import BlockingTransport
from warmer.search import Search
from warmer.v1 import search_pb2 as pb

Arguments = ParamSpec("Arguments")


def _plain(
    operation: Callable[Arguments, Operation[Result]],
) -> Callable[Concatenate["Client", Arguments], Result]:
    def method(self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return self._transport.run(partial(operation, *args, **kwargs))

    return as_method(method, operation)


def _search(
    operation: Callable[Arguments, Operation[pb.Search]],
) -> Callable[Concatenate["Client", Arguments], Search]:
    def method(self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Search:
        return Search(self._transport.run(partial(operation, *args, **kwargs)), self._transport)

    return as_method(method, operation)


class Client:
    """A connection to Warmer. Make one, and share it between threads and forked processes.

    Every method tries again while the server is out of reach, and raises `WarmerError`.

    Args:
        timeout: Seconds for each call, retries included. Uploads, exports and fits get an hour.
        tls: True to trust the system's certificates, or `grpc.ssl_channel_credentials(...)`.
    """

    def __init__(
        self,
        address: str = "localhost:50051",
        *,
        api_key: str | None = None,
        timeout: float = 30.0,
        tls: bool | grpc.ChannelCredentials = False,
    ) -> None:
        self._transport = BlockingTransport(address, api_key, timeout, tls)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    start_search = _search(searches.start_search)
    next_query = _search(searches.next_query)
    get_search = _search(searches.get_search)
    submit_answer = _search(searches.submit_answer)
    undo_answer = _search(searches.undo_answer)
    update_search = _search(searches.update_search)
    end_search = _search(searches.end_search)
    list_searches = _plain(searches.list_searches)
    export_searches = _plain(exporting.export_searches)
    delete_search = _plain(searches.delete_search)

    create_catalog = _plain(catalogs.create_catalog)
    get_catalog = _plain(catalogs.get_catalog)
    list_catalogs = _plain(catalogs.list_catalogs)
    update_catalog = _plain(catalogs.update_catalog)
    export_catalog = _plain(catalogs.export_catalog)
    inspect_catalog = _plain(inspection.inspect_catalog)
    delete_catalog = _plain(catalogs.delete_catalog)
    upsert_items = _plain(catalogs.upsert_items)
    list_items = _plain(catalogs.list_items)
    delete_items = _plain(catalogs.delete_items)

    get_questions = _plain(learning.get_questions)
    add_comparisons = _plain(learning.add_comparisons)
    learn = _plain(learning.learn)
    list_models = _plain(learning.list_models)
    restore_model = _plain(learning.restore_model)
    list_respondents = _plain(learning.list_respondents)
    delete_respondent = _plain(learning.delete_respondent)
