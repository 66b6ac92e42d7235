#include "api/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "api/service.h"
#include "base/limits.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

void Tune(const TransportOptions& options, grpc::ServerBuilder& builder) {
  const auto set_time = [&](const char* name, absl::Duration time) {
    builder.AddChannelArgument(
        name, static_cast<int>(std::min<int64_t>(absl::ToInt64Milliseconds(time), INT_MAX)));
  };
  set_time(GRPC_ARG_KEEPALIVE_TIME_MS, options.keepalive_time);
  set_time(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, absl::Seconds(5));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  set_time(GRPC_ARG_MAX_CONNECTION_AGE_MS, options.max_connection_age);
  set_time(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, limits::kLongestPaymentWait + absl::Seconds(10));
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Between these two, gRPC refuses at random.
  builder.AddChannelArgument(GRPC_ARG_MAX_METADATA_SIZE, limits::kHeaderBytes);
  builder.AddChannelArgument(GRPC_ARG_ABSOLUTE_MAX_METADATA_SIZE, limits::kHeaderBytes);
  // Admission sees a call only once gRPC has read all of it, so gRPC needs bounds of its own.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, limits::kStreamsOnAConnection);
  builder.SetResourceQuota(grpc::ResourceQuota()
                               .Resize(limits::kTransportBytes)
                               .SetMaxThreads(limits::kReflectionThreads));
  builder.SetMaxReceiveMessageSize(limits::kRequestBytes);
}

class GrpcServer final : public ApiServer {
 public:
  explicit GrpcServer(Connections& connections) : connections_(connections) {}
  ~GrpcServer() override {
    connections_.StopListening();
    if (server_ != nullptr) server_->Shutdown(absl::ToChronoTime(absl::Now() + absl::Seconds(6)));
  }

  absl::Status Listen(const TransportOptions& options, const Backend& backend) {
    std::shared_ptr<grpc::ServerCredentials> credentials = grpc::InsecureServerCredentials();
    if (!options.tls.cert.empty()) {
      ABSL_ASSIGN_OR_RETURN(tls_, Tls::Load(options.tls));
      ABSL_ASSIGN_OR_RETURN(credentials, tls_->Credentials());
    }
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    Tune(options, builder);
    ABSL_ASSIGN_OR_RETURN(address_, connections_.Listen(options.listen));
    builder.experimental().AddPassiveListener(credentials, listener_);
    for (const auto add_methods :
         {AddPaymentMethods, AddOrderMethods, AddIdempotencyMethods, AddEventMethods}) {
      Service& service = *services_.emplace_back(std::make_unique<Service>(backend));
      add_methods(service);
      builder.RegisterService(&service);
    }
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return absl::InternalError("gRPC did not start");
    SetReady(false);
    server_->GetHealthCheckService()->SetServingStatus("liveness", true);
    connections_.Start([this](int socket) {
      LogIfFailed("accept a connection", listener_->AcceptConnectedFd(socket));
    });
    return absl::OkStatus();
  }

  const Address& address() const override { return address_; }

  void SetReady(bool ready) override {
    for (const char* service : {"", "payments.v1.PaymentService", "payments.v1.OrderService",
                                "payments.v1.IdempotencyService", "payments.v1.EventService"}) {
      server_->GetHealthCheckService()->SetServingStatus(service, ready);
    }
  }

  absl::Status CheckReachable() const override {
    return tls_ != nullptr ? tls_->CheckCurrent() : absl::OkStatus();
  }

 private:
  Connections& connections_;
  Address address_;
  std::unique_ptr<Tls> tls_;
  std::vector<std::unique_ptr<Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::experimental::PassiveListener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ApiServer>> ApiServer::Start(const TransportOptions& options,
                                                            const Backend& backend) {
  auto server = std::make_unique<GrpcServer>(backend.connections);
  ABSL_RETURN_IF_ERROR(server->Listen(options, backend));
  return server;
}

}  // namespace oncepay
