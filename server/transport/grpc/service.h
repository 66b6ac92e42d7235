#pragma once

#include <grpcpp/impl/service_type.h>

#include "api/handlers.h"
#include "transport/grpc/arrivals.h"
#include "transport/net/connections.h"

namespace oncepay {

// How gRPC's calls reach the handlers of one service.
//
// Every method is registered as one whose requests are a stream, which is the same on the wire.
// gRPC would otherwise keep a call to itself until its whole request had come, beyond any bound of
// ours.
class RpcService : public grpc::Service {
 public:
  struct Shared {
    const Backend& backend;
    Connections& connections;
    Arrivals& arrivals;
  };

  RpcService(const Backend& backend, Connections& connections, Arrivals& arrivals)
      : shared_{backend, connections, arrivals} {}

  void Add(const Handler& handler);

 private:
  const Shared shared_;
  int methods_ = 0;
};

}  // namespace oncepay
