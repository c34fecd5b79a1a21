"""Uses the service at the given URL, in the given protocol, as users of redis-py would."""

import asyncio
import sys

import redis
import redis.asyncio

url, protocol = sys.argv[1], int(sys.argv[2])
client = redis.Redis.from_url(url, protocol=protocol, client_name="driver")

assert client.ping()
assert client.set("a", b"\xff\x00") and client.get("a") == b"\xff\x00"
assert client.set("a", 1, nx=True) is None
assert client.mset({"b": 1, "c": 2}) and client.mget("b", "none") == [b"1", None]
assert (client.incr("b"), client.decr("c"), client.incrby("c", 5)) == (2, 1, 6)
assert (client.exists("a", "none"), client.delete("a")) == (1, 1)
assert client.keys() == list(client.scan_iter()) == [b"b", b"c"]
assert client.execute_command("AWAIT", "b", 0.01, "3") is None
assert client.pipeline().set("d", 1).incr("d").get("d").execute() == [True, 2, b"2"]

with client.pubsub() as subscriber:
    subscriber.psubscribe("tm.*")
    assert subscriber.get_message(timeout=60)["type"] == "psubscribe"
    client.set("tm.state", "ON")
    client.delete("tm.state")
    messages = [subscriber.get_message(timeout=60) for _ in range(2)]
    assert [(each["channel"], each["data"]) for each in messages] == [
        (b"tm.state", b"ON"),
        (b"tm.state", b""),
    ]


async def read():
    async with redis.asyncio.Redis.from_url(url, protocol=protocol) as other:
        return await other.get("d")


assert asyncio.run(read()) == b"2"
print("done")
