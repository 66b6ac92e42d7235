#include "transport/grpc/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "telemetry/log.h"
#include "transport/grpc/service.h"
#include "transport/net/memory.h"

namespace oncepay {
namespace {

// gRPC's own bound, which gives way when the rest of the process needs the room.
class Quota {
 public:
  Quota() {
    quota_.Resize(bytes_).SetMaxThreads(limits::kReflectionThreads);
    thread_.emplace(absl::Milliseconds(20), [this] { Adjust(); });
  }
  const grpc::ResourceQuota& get() const { return quota_; }

 private:
  void Adjust() {
    const size_t next = UsesMoreMemoryThan(kMemoryForGrpcBuffers) ? bytes_ / 2 : bytes_ + (1 << 18);
    const size_t bytes = std::clamp(next, limits::kTransportBytes / 4, limits::kTransportBytes);
    if (std::exchange(bytes_, bytes) != bytes) quota_.Resize(bytes);
  }

  size_t bytes_ = limits::kTransportBytes;
  grpc::ResourceQuota quota_;
  std::optional<Periodic> thread_;
};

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
  builder.SetMaxReceiveMessageSize(limits::kRequestBytes);
}

namespace tls = grpc::experimental;

absl::Status Install(const TlsFiles& pem, tls::InMemoryCertificateProvider& provider) {
  if (!pem.client_ca.empty()) {
    ABSL_RETURN_IF_ERROR(provider.UpdateRoot(pem.client_ca));
  }
  return provider.UpdateIdentityKeyCertPair(
      std::vector<tls::IdentityKeyOrSignerCertPair>{{pem.key, pem.cert}});
}

absl::Status Validate(const TlsFiles& pem) {
  tls::InMemoryCertificateProvider trial;
  // Its check fails without a root.
  ABSL_RETURN_IF_ERROR(trial.UpdateRoot(pem.cert));
  ABSL_RETURN_IF_ERROR(Install(pem, trial));
  return trial.ValidateCredentials();
}

class GrpcServer final : public RpcServer {
 public:
  ~GrpcServer() override {
    connections_.StopListening();
    if (server_ != nullptr) server_->Shutdown(absl::ToChronoTime(absl::Now() + absl::Seconds(6)));
  }

  absl::Status Listen(const TransportOptions& options, const Handlers& handlers,
                      const Backend& backend) {
    ABSL_ASSIGN_OR_RETURN(const auto credentials, Credentials(options.tls));
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    Tune(options, builder);
    builder.SetResourceQuota(quota_.get());
    ABSL_ASSIGN_OR_RETURN(address_, connections_.Listen(options.listen, "--listen"));
    builder.experimental().AddPassiveListener(credentials, listener_);
    for (const Handler& handler : handlers.all()) {
      services_
          .try_emplace(std::string(handler.method->service()->full_name()), backend, connections_,
                       arrivals_)
          .first->second.Add(handler);
    }
    for (auto& [name, service] : services_) builder.RegisterService(&service);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return absl::InternalError("gRPC did not start");
    SetReady(false);
    server_->GetHealthCheckService()->SetServingStatus("liveness", true);
    connections_.Start([this](int socket, const std::string& /*peer*/) {
      LogIfFailed("accept a connection", listener_->AcceptConnectedFd(socket));
    });
    return absl::OkStatus();
  }

  const Address& address() const override { return address_; }

  void SetReady(bool ready) override {
    grpc::HealthCheckServiceInterface& health = *server_->GetHealthCheckService();
    health.SetServingStatus("", ready);
    for (const auto& [name, service] : services_) health.SetServingStatus(name, ready);
  }

  absl::Status CheckReachable() const override {
    return tls_ != nullptr ? tls_->CheckCurrent() : absl::OkStatus();
  }

 private:
  absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Credentials(const TlsFiles& files) {
    if (files.cert.empty()) return grpc::InsecureServerCredentials();
    const auto provider = std::make_shared<tls::InMemoryCertificateProvider>();
    ABSL_ASSIGN_OR_RETURN(tls_, Tls::Watch(files, [provider](const TlsFiles& pem) -> absl::Status {
                            ABSL_RETURN_IF_ERROR(Validate(pem));
                            return Install(pem, *provider);
                          }));
    ABSL_ASSIGN_OR_RETURN(auto options, tls::TlsServerCredentialsOptions::Create(provider));
    if (!files.client_ca.empty()) {
      options.set_root_certificate_provider(provider);
      options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
    }
    return tls::TlsServerCredentials(options);
  }

  Connections connections_{limits::kConnections};
  Quota quota_;
  Arrivals arrivals_;
  Address address_;
  std::unique_ptr<Tls> tls_;
  std::map<std::string, RpcService> services_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::experimental::PassiveListener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const TransportOptions& options,
                                                            const Handlers& handlers,
                                                            const Backend& backend) {
  auto server = std::make_unique<GrpcServer>();
  ABSL_RETURN_IF_ERROR(server->Listen(options, handlers, backend));
  return server;
}

}  // namespace oncepay
