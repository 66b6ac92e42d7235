#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "api/backend.h"

namespace oncepay {

std::unique_ptr<grpc::Service> NewPaymentService(const Backend& backend);
std::unique_ptr<grpc::Service> NewOrderService(const Backend& backend);
std::unique_ptr<grpc::Service> NewIdempotencyService(const Backend& backend);
std::unique_ptr<grpc::Service> NewEventService(const Backend& backend);

}  // namespace oncepay
