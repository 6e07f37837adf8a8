"""The client for asyncio. What each method does is in `_operations`."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, Concatenate, ParamSpec, Self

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
from warmer._transport import AwaitingTransport
from warmer.search import AsyncSearch
from warmer.v1 import search_pb2 as pb

Arguments = ParamSpec("Arguments")


def _plain(
    operation: Callable[Arguments, Operation[Result]],
) -> Callable[Concatenate["AsyncClient", Arguments], Coroutine[Any, Any, Result]]:
    async def method(
        self: "AsyncClient", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return await self._transport.run(partial(operation, *args, **kwargs))

    return as_method(method, operation)


def _search(
    operation: Callable[Arguments, Operation[pb.Search]],
) -> Callable[Concatenate["AsyncClient", Arguments], Coroutine[Any, Any, AsyncSearch]]:
    async def method(
        self: "AsyncClient", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> AsyncSearch:
        message = await self._transport.run(partial(operation, *args, **kwargs))
        return AsyncSearch(message, self._transport)

    return as_method(method, operation)


class AsyncClient:
    """A `Client` whose methods are awaited. Tasks and event loops can share it."""

    def __init__(
        self,
        address: str = "localhost:50051",
        *,
        api_key: str | None = None,
        timeout: float = 30.0,
        tls: bool | grpc.ChannelCredentials = False,
    ) -> None:
        self._transport = AwaitingTransport(address, api_key, timeout, tls)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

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
