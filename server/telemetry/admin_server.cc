#include "telemetry/admin_server.h"

#include <httplib.h>

#include "absl/strings/str_cat.h"
#include "http/date.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

class HttpAdminServer final : public AdminServer {
 public:
  HttpAdminServer(Address address, std::function<absl::Status()> ready)
      : address_(std::move(address)) {
    http_.new_task_queue = [] { return new httplib::ThreadPool(4, /*max_n=*/4, /*mqr=*/64); };
    http_.set_keep_alive_max_count(1)
        .set_keep_alive_timeout(2)
        .set_read_timeout(2)
        .set_payload_max_length(0);
    // The library's default, SO_REUSEPORT, would hide that the port is taken.
    http_.set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    http_.set_post_routing_handler([](const httplib::Request&, httplib::Response& response) {
      response.set_header("Date", HttpDate());
    });
    http_.Get("/metrics", [](const httplib::Request&, httplib::Response& response) {
      response.set_content(metrics::Render(), "text/plain; version=0.0.4");
    });
    http_.Get("/livez", [](const httplib::Request&, httplib::Response& response) {
      response.set_content("live\n", "text/plain");
    });
    http_.Get("/readyz",
              [ready = std::move(ready)](const httplib::Request&, httplib::Response& response) {
                const absl::Status status = ready();
                response.status = status.ok() ? 200 : 503;
                response.set_content(
                    status.ok() ? "ready\n" : absl::StrCat("not ready: ", status.message(), "\n"),
                    "text/plain");
              });
  }

  ~HttpAdminServer() override { http_.stop(); }

  bool Listen() {
    if (address_.port == 0) {
      address_.port = http_.bind_to_any_port(address_.host);
      if (address_.port < 0) return false;
    } else if (!http_.bind_to_port(address_.host, address_.port)) {
      return false;
    }
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    http_.wait_until_ready();
    return true;
  }

  const Address& address() const override { return address_; }

 private:
  Address address_;
  httplib::Server http_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<AdminServer>> AdminServer::Start(
    Address address, std::function<absl::Status()> ready) {
  const std::string name = address.ToString();
  auto server = std::make_unique<HttpAdminServer>(std::move(address), std::move(ready));
  if (server->Listen()) return server;
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot listen on ", name,
      ": the port is in use or the address is not this machine's; change --admin-listen"));
}

}  // namespace oncepay
