"""Calls Oncepay through generated stubs. docs/clients.md says how to run it."""

import os
import uuid
from pathlib import Path

import grpc
from google.rpc import error_details_pb2, status_pb2
from payments.v1 import (
    event_service_pb2,
    event_service_pb2_grpc,
    payment_service_pb2,
    payment_service_pb2_grpc,
)

SERVICE_CONFIG = Path(__file__).parents[2] / "service_config.json"


def reason_of(error: grpc.RpcError) -> str:
    details = dict(error.trailing_metadata()).get("grpc-status-details-bin", b"")
    info = error_details_pb2.ErrorInfo()
    for detail in status_pb2.Status.FromString(details).details:
        detail.Unpack(info)
    return str(info.reason)


def main() -> None:
    # With the service config, gRPC itself retries UNAVAILABLE, under the same key.
    channel = grpc.insecure_channel(
        os.environ.get("ONCEPAY_ADDRESS", "127.0.0.1:50051"),
        options=[
            ("grpc.service_config", SERVICE_CONFIG.read_text()),
            # Without pings, a watch on a silent connection waits for ever.
            ("grpc.keepalive_time_ms", 10_000),
            ("grpc.keepalive_timeout_ms", 5_000),
            ("grpc.http2.ping_timeout_ms", 5_000),
            ("grpc.http2.max_pings_without_data", 0),
        ],
    )
    payments = payment_service_pb2_grpc.PaymentServiceStub(channel)
    user = [("authorization", f"Bearer {os.environ['ONCEPAY_API_KEY']}")]
    keyed = [*user, ("idempotency-key", str(uuid.uuid4()))]

    request = payment_service_pb2.CreatePaymentRequest(
        amount=1999, currency="USD", payment_method="pm_sandbox_ok"
    )
    for _ in range(2):
        answer = payments.CreatePayment(request, metadata=keyed, timeout=30)
        print("replayed" if answer.replayed else "created", answer.payment.id)

    request.amount = 2000
    try:
        payments.CreatePayment(request, metadata=keyed, timeout=30)
    except grpc.RpcError as error:
        print("refused", reason_of(error))

    events = event_service_pb2_grpc.EventServiceStub(channel)
    start = event_service_pb2.WatchEventsRequest(after_sequence=0)
    for event in events.WatchEvents(start, metadata=user):
        if event.payment.id == answer.payment.id:
            print("event", event.type)
            if event.type == "payment.succeeded":
                break


if __name__ == "__main__":
    main()
