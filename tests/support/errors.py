from contextlib import contextmanager

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from warmer import Reason, WarmerError


@contextmanager
def refused(reason, saying=None):
    """The SDK call in the block fails for this reason, with a message that matches."""
    with pytest.raises(WarmerError, match=saying) as caught:
        yield caught
    assert (caught.value.reason, caught.value.code) == (reason, Reason[reason].code)


@contextmanager
def refused_on_the_wire(reason, saying=""):
    """The same, for a call through the generated stubs."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    trailers = dict(caught.value.trailing_metadata())
    info = error_details_pb2.ErrorInfo()
    status_pb2.Status.FromString(trailers["grpc-status-details-bin"]).details[0].Unpack(info)
    assert (info.domain, info.reason) == ("warmer", reason)
    assert caught.value.code() == Reason[reason].code
    assert saying in caught.value.details()
