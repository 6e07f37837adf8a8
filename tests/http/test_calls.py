"""SearchService over Connect and gRPC-Web gives what it gives over gRPC."""

import base64
import gzip
import socket
import struct
from email.parser import BytesParser

import pytest
from google.rpc import error_details_pb2, status_pb2

from tests.support.catalogs import shown
from tests.support.errors import refused
from warmer.v1 import search_pb2 as pb

JSON = {"Content-Type": "application/json"}


def unpadded(text):
    return base64.b64decode(text + "==")


def grpc_web(post, method, body):
    """The messages of the reply, and its trailers."""
    framed = struct.pack(">BI", 0, len(body)) + body
    headers = {"Content-Type": "application/grpc-web+proto"}
    rest, frames = post(method, content=framed, headers=headers).content, []
    while rest:
        _, size = struct.unpack_from(">BI", rest)
        frames.append(rest[5 : 5 + size])
        rest = rest[5 + size :]
    return frames[:-1], BytesParser().parsebytes(frames[-1])


def test_every_call_works_in_json(post, client, cloud):
    def call(method, **request):
        return post(method, json=request).raise_for_status().json()

    red = [{"field": "colour", "equals": {"text": "red"}}]
    first = call("StartSearch", catalog=cloud.name, choices=4, seed=3, where=red)
    ids = [item["id"] for item in first["query"]["items"]]
    assert ids == shown(client.start_search(cloud.name, choices=4, seed=3, where={"colour": "red"}))

    search, query = {"searchId": first["id"]}, {"query_id": first["query"]["id"]}
    assert call("NextQuery", **search) == first
    assert (
        call("SubmitAnswer", **search, **query, closest=ids[:2], timeTaken="1.5s")["screens"] == 2
    )
    assert client.get_search(first["id"]).history[0].answers[0].time_taken.total_seconds() == 1.5
    assert call("UndoAnswer", **search, **query)["query"]["items"] == first["query"]["items"]
    assert len(call("UpdateSearch", **search, choices=3)["query"]["items"]) == 3
    assert call("EndSearch", **search)["state"] == "SEARCH_STATE_GIVEN_UP"
    assert call("GetSearch", **search) in call("ListSearches", catalog=cloud.name)["searches"]
    assert call("DeleteSearch", **search) == {}


def test_protobuf_works_by_connect_and_by_grpc_web(post, client, cloud):
    search = client.start_search(cloud.name)
    request = pb.NextQueryRequest(search_id=search.id).SerializeToString()
    reply = post("NextQuery", content=request, headers={"Content-Type": "application/proto"})
    [message], trailers = grpc_web(post, "NextQuery", request)
    assert pb.Search.FromString(reply.content) == pb.Search.FromString(message) == search.message
    assert trailers["grpc-status"] == "0"


def test_an_error_is_the_one_that_grpc_gives(post, client):
    with refused("CATALOG_NOT_FOUND") as over_grpc:
        client.start_search("größe 100%")
    expected = error_details_pb2.ErrorInfo(reason="CATALOG_NOT_FOUND", domain="warmer")

    reply = post("StartSearch", json={"catalog": "größe 100%"})
    error = reply.json()
    assert (reply.status_code, reply.headers["Warmer-Reason"]) == (404, "CATALOG_NOT_FOUND")
    assert (error["code"], error["message"]) == ("not_found", over_grpc.value.message)
    assert error["details"][0]["type"] == "google.rpc.ErrorInfo"
    assert unpadded(error["details"][0]["value"]) == expected.SerializeToString()

    request = pb.StartSearchRequest(catalog="größe 100%").SerializeToString()
    messages, trailers = grpc_web(post, "StartSearch", request)
    status = status_pb2.Status.FromString(unpadded(trailers["grpc-status-details-bin"]))
    assert (messages, trailers["grpc-status"]) == ([], "5")
    assert status.message == over_grpc.value.message
    assert status.details[0].value == expected.SerializeToString()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not a StartSearchRequest"),
        (b'{"catalog": ', "not a StartSearchRequest"),
        (b"null", "not a StartSearchRequest"),
        (b"[" * 50_000, "not a StartSearchRequest"),
        (b'{"catalog": "\xff"}', "utf-8"),
        (b'{"catalog": "\\ud800"}', "catalog"),
        (b'{"\\ud800": 1}', "not a StartSearchRequest"),
        (b'{"catalog": "a", "catalog": "b"}', "duplicate"),
        (b'{"catalog": "a", "were": []}', '"were"'),
        (b'{"catalog": "a", "choices": 2.5}', "choices"),
        (b'{"catalog": "a", "ttl": 60}', "ttl"),
    ],
    ids=lambda value: str(value[:24]),
)
def test_malformed_json_is_refused_with_its_cause(post, body, cause):
    reply = post("StartSearch", content=body, headers=JSON)
    assert (reply.status_code, reply.headers["Warmer-Reason"]) == (400, "BAD_REQUEST")
    assert cause in reply.json()["message"]


def test_malformed_protobuf_is_refused(post):
    assert grpc_web(post, "StartSearch", b"\xff\xff")[1]["grpc-status"] == "3"


def test_a_message_is_limited_however_small_it_packs(post):
    over = post("StartSearch", json={"catalog": "x" * 100_000})
    assert over.headers["Warmer-Reason"] == "OVER_LIMIT"
    assert "message_bytes" in over.json()["message"]
    packed = gzip.compress(b" " * 10_000_000)
    far_over = post("StartSearch", content=packed, headers=JSON | {"Content-Encoding": "gzip"})
    assert far_over.json()["code"] == "resource_exhausted"


def test_only_the_search_service_and_the_page_are_served(http, post):
    assert "frame-ancestors 'none'" in http.get("/").headers["Content-Security-Policy"]
    for path in ["nothing", "%2e%2e/app.py", "%00", "x" * 5000]:
        assert http.get(path).status_code == 404
    assert http.post("warmer.v1.CatalogService/ListCatalogs", json={}).status_code == 405
    assert post("ListCatalogs", json={}).status_code == 404


def test_callers_that_stall_are_cut_off(http):
    head = b"POST /warmer.v1.SearchService/NextQuery HTTP/1.1\r\nHost: localhost\r\n"
    body = b"Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{"
    callers = []
    for sent in (b"", head, head + body):
        callers.append(socket.create_connection((http.base_url.host, http.base_url.port), 60))
        callers[-1].sendall(sent)
    for caller in callers:
        with caller:
            assert caller.recv(1) == b""
