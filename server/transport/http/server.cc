#include "transport/http/server.h"

#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "base/limits.h"
#include "transport/http/connection.h"

namespace oncepay {
namespace {

using SslContext = std::shared_ptr<SSL_CTX>;

// Gives each certificate in `pem` to `use`, which says whether it could. So does this.
bool UseCertificates(const std::string& pem, absl::FunctionRef<bool(X509*, bool is_first)> use) {
  const std::unique_ptr<BIO, int (*)(BIO*)> input(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  for (bool is_first = true;; is_first = false) {
    const std::unique_ptr<X509, void (*)(X509*)> certificate(
        PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr), X509_free);
    if (certificate == nullptr) return !is_first;
    if (!use(certificate.get(), is_first)) return false;
  }
}

absl::StatusOr<SslContext> NewSslContext(const TlsFiles& pem) {
  const absl::Cleanup clear = ERR_clear_error;
  SslContext owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // Without resumption, every connection's certificate is checked against today's CA.
  SSL_CTX_set_options(context,
                      SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE);
  const std::unique_ptr<BIO, int (*)(BIO*)> input(
      BIO_new_mem_buf(pem.key.data(), static_cast<int>(pem.key.size())), BIO_free);
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      PEM_read_bio_PrivateKey(input.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  const auto use_as_ours = [&](X509* certificate, bool is_first) {
    return (is_first ? SSL_CTX_use_certificate(context, certificate)
                     : SSL_CTX_add1_chain_cert(context, certificate)) == 1;
  };
  if (!UseCertificates(pem.cert, use_as_ours) || SSL_CTX_use_PrivateKey(context, key.get()) != 1)
    return absl::InvalidArgumentError("OpenSSL refuses the certificate or its key");
  if (pem.client_ca.empty()) return owner;
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // As in gRPC, the CA may be an intermediate.
  X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_PARTIAL_CHAIN);
  const auto trust = [&](X509* authority, bool /*is_first*/) {
    return X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority) == 1;
  };
  if (!UseCertificates(pem.client_ca, trust))
    return absl::InvalidArgumentError("--tls-client-ca holds no certificate in PEM");
  return owner;
}

class AsioServer final : public RestServer {
 public:
  explicit AsioServer(bool serves_api)
      : connections_(serves_api ? limits::kHttpConnections : limits::kAdminConnections, serves_api),
        // Two at least, so that the parsing of one large body stalls nobody else.
        threads_(serves_api ? std::clamp(std::thread::hardware_concurrency() / 2, 2U, 8U) : 1) {}
  ~AsioServer() override {
    connections_.StopListening();
    timeouts_.Drain(absl::Now() + absl::Seconds(6));
    threads_.join();
  }

  absl::Status Listen(const RestOptions& options, const TransportOptions& transport,
                      std::span<const Handler> methods, const Backend& backend) {
    if (!transport.tls.cert.empty()) {
      ABSL_ASSIGN_OR_RETURN(tls_,
                            Tls::Watch(transport.tls, [this](const TlsFiles& pem) -> absl::Status {
                              ABSL_ASSIGN_OR_RETURN(SslContext context, NewSslContext(pem));
                              const absl::MutexLock lock(mutex_);
                              ssl_context_ = std::move(context);
                              return absl::OkStatus();
                            }));
    }
    absl::StatusOr<Address> bound = connections_.Listen(options.listen, options.flag);
    if (!bound.ok() && options.port_may_differ)
      bound = connections_.Listen({options.listen.host, 0}, options.flag);
    ABSL_ASSIGN_OR_RETURN(address_, std::move(bound));
    gateway_.emplace(methods, backend, options.public_url.empty() ? OwnUrl() : options.public_url,
                     options.web_handlers);
    front_.emplace(HttpFront{*gateway_, connections_, timeouts_, transport.max_connection_age});
    connections_.Start([this](int socket, const std::string& peer) {
      ServeConnection(*front_, boost::asio::make_strand(threads_), socket, NewSsl(), peer);
    });
    return absl::OkStatus();
  }

  const Address& address() const override { return address_; }

 private:
  // Empty on every interface, where no one address is right.
  std::string OwnUrl() const {
    return address_.IsAny() ? "" : absl::StrCat(tls_ ? "https://" : "http://", address_.ToString());
  }

  Ssl NewSsl() {
    const absl::MutexLock lock(mutex_);
    return {ssl_context_ ? SSL_new(ssl_context_.get()) : nullptr, SSL_free};
  }

  Connections connections_;
  Timeouts timeouts_;
  Address address_;
  absl::Mutex mutex_;
  SslContext ssl_context_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Tls> tls_;
  std::optional<Gateway> gateway_;
  std::optional<HttpFront> front_;
  boost::asio::thread_pool threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RestServer>> RestServer::Start(const RestOptions& options,
                                                              const TransportOptions& transport,
                                                              std::span<const Handler> methods,
                                                              const Backend& backend) {
  auto server = std::make_unique<AsioServer>(!methods.empty());
  ABSL_RETURN_IF_ERROR(server->Listen(options, transport, methods, backend));
  return server;
}

}  // namespace oncepay
