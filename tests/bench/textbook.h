#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <string>

namespace oncepay::test {

// What a team would write for itself: a transaction for each call, and a prepared statement for
// each step. It writes the rows that Oncepay writes, but neither authenticates nor validates, keeps
// no metrics, and records a processor's approval at once, without a lease.
std::unique_ptr<grpc::Service> NewTextbook(std::string url, int connections);

}  // namespace oncepay::test
