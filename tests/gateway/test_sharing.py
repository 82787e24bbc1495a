"""Awaiting a request that another trial has in flight."""

import anyio
import pytest

from armrunner.agents.registry import ADAPTERS, adapter
from armrunner.gateway.matching import Noise, request_key
from armrunner.gateway.sharing import Draw, PackedResponse, SharedResponses, StoredResponse
from armrunner.gateway.transfer import Transfer

DRAW = Draw("key", 0)
RESPONSE = StoredResponse(headers={}, body="{é\udcff}", first_byte=0, pace=[], seconds=0)


def what_followers_find(leader_succeeds):
    responses, found = SharedResponses(), []

    async def follow():
        found.append(await responses.find(DRAW, Transfer(None)))

    async def lead():
        async with anyio.create_task_group() as followers:
            with responses.asking(DRAW, leading := Transfer(None)):
                for _ in range(2):
                    followers.start_soon(follow)
                await anyio.wait_all_tasks_blocked()
                assert (found, leading.awaited_by) == ([], 2)
                responses.add([(DRAW, PackedResponse.of(RESPONSE))] if leader_succeeds else [])

    anyio.run(lead)
    return found


def test_followers_await_the_leader_and_get_nothing_of_its_error():
    assert what_followers_find(leader_succeeds=True) == [RESPONSE] * 2
    assert what_followers_find(leader_succeeds=False) == [None] * 2


def test_only_the_listed_noise_in_its_own_place_is_ignored():
    noise = [Noise("an id", r'"output":"Chunk ID: (\w+)')]

    def key(output, **more):
        return request_key(["m1"], {"input": [{"output": output}]} | more, noise)

    assert key("Chunk ID: a1\nok", metadata="one") == key("Chunk ID: b2\nok", metadata="two")
    assert key("Chunk ID: a1\nok") != key("Chunk ID: a1\nok.")
    assert key('"output":"Chunk ID: a1') != key('"output":"Chunk ID: b2')
    assert key("ok") != key("ok", temperature=1)


@pytest.mark.parametrize("agent", ADAPTERS)
def test_one_character_in_a_description_the_system_prompt_or_a_result_forks(agent):
    def key(system="Be brief", description="Edits", result="not found"):
        body = {"system": system, "tools": [{"description": description}], "input": [{"output": result}]}
        return request_key([], body, adapter(agent).noise)

    assert len({key(), key(system="Be brief."), key(description="Edits."), key(result="not found.")}) == 4
