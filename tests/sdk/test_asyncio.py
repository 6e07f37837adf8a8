import asyncio

import pytest

from warmer import AsyncClient


def test_tasks_share_a_client(server, cloud):
    async def find(client, target):
        search, person = await client.start_search(cloud.name, choices=8), cloud.person()
        while not search.done:
            answer = person.answer(search, target)
            search = await client.submit_answer(search.id, search.query.id, **answer)
        return search.result.id

    async def find_all():
        async with AsyncClient(server.address) as client:
            return await asyncio.gather(*(find(client, target) for target in cloud.ids[:16]))

    assert asyncio.run(find_all()) == cloud.ids[:16]


def test_a_client_that_is_made_outside_any_loop_serves_one_after_another(server, cloud):
    client = AsyncClient(server.address)
    search = asyncio.run(client.start_search(cloud.name))
    assert asyncio.run(search.skip()).screens == 2
    asyncio.run(client.close())


def test_a_cancelled_call_leaves_the_client_usable(server, cloud):
    async def cancel_and_go_on():
        async with AsyncClient(server.address) as client:
            export = asyncio.create_task(client.export_catalog(cloud.name))
            await asyncio.sleep(0)
            export.cancel()
            with pytest.raises(asyncio.CancelledError):
                await export
            return await client.get_catalog(cloud.name)

    assert asyncio.run(cancel_and_go_on()).item_count == len(cloud.ids)
