"""A shop's backend in front of Warmer. It keeps the API key and the filter out of the browser.

    uv run examples/web_backend.py CATALOG
    curl -X POST localhost:8000/searches
    curl localhost:8000/searches/SEARCH/queries/QUERY --json '{"closest": "A-77"}'

It holds no state, so any number of copies can run.
"""

import argparse
import os
from dataclasses import asdict
from json import JSONDecodeError

import uvicorn
from grpc import StatusCode
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from warmer import AsyncClient, AsyncSearch, WarmerError

# The shopper's own mistakes. Any other error is ours, and shows as a 500.
STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.NOT_FOUND: 404,
    StatusCode.ALREADY_EXISTS: 409,
    StatusCode.FAILED_PRECONDITION: 409,
}


def make_app(warmer: AsyncClient, catalog: str, most_price: float | None) -> Starlette:
    async def start(request: Request) -> JSONResponse:
        where = None if most_price is None else {"price": {"lte": most_price}}
        return screen(await warmer.start_search(catalog, choices=8, where=where))

    async def resume(request: Request) -> JSONResponse:
        return screen(await warmer.next_query(request.path_params["search_id"]))

    async def answer(request: Request) -> JSONResponse:
        """A double click sends the same answer twice, and it counts once."""
        return screen(await warmer.submit_answer(**request.path_params, **await verdict(request)))

    routes = [
        Route("/searches", start, methods=["POST"]),
        Route("/searches/{search_id}", resume),
        Route("/searches/{search_id}/queries/{query_id}", answer, methods=["POST"]),
    ]
    return Starlette(routes=routes, exception_handlers={WarmerError: explain})


async def verdict(request: Request) -> dict[str, str | bool]:
    try:
        body = await request.json()
    except (JSONDecodeError, UnicodeError):
        body = None
    match body:
        case {"closest": str(item_id)}:
            return {"closest": item_id}
        case {"found": str(item_id)}:
            return {"found": item_id}
        case {"skip": True}:
            return {"skip": True}
    raise HTTPException(400, 'send {"closest": ID}, {"found": ID} or {"skip": true}')


def screen(search: AsyncSearch) -> JSONResponse:
    return JSONResponse(
        {
            "search": search.id,
            "query": search.query.id,
            "items": [asdict(item) for item in search.query.items],
            "result": search.result and search.result.id,
        }
    )


def explain(request: Request, error: WarmerError) -> JSONResponse:
    if error.code not in STATUS:
        raise error
    return JSONResponse({"error": error.reason}, STATUS[error.code])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A shop's backend in front of Warmer.")
    parser.add_argument("catalog")
    parser.add_argument("--most-price", type=float, help="show only items up to this `price`")
    parser.add_argument("--address", default="localhost:50051", help="where Warmer is")
    parser.add_argument("--port", type=int, default=8000)
    flags = parser.parse_args()
    client = AsyncClient(flags.address, api_key=os.environ.get("WARMER_API_KEY"))
    uvicorn.run(make_app(client, flags.catalog, flags.most_price), port=flags.port)
