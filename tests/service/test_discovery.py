"""Health and reflection, which let probes and grpcurl work with no files."""

from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)


def test_the_server_reports_its_health(channel):
    check = health_pb2_grpc.HealthStub(channel).Check
    for service in ("", "warmer.v1.SearchService"):
        reply = check(health_pb2.HealthCheckRequest(service=service))
        assert reply.status == reply.SERVING


def test_reflection_describes_the_services(channel):
    reflected = ProtoReflectionDescriptorDatabase(channel)
    assert {"warmer.v1.SearchService", "warmer.v1.CatalogService"} <= set(reflected.get_services())
    service = DescriptorPool(reflected).FindServiceByName("warmer.v1.SearchService")
    assert "catalog" in service.methods_by_name["StartSearch"].input_type.fields_by_name
