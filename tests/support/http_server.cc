#include "support/http_server.h"

#include <httplib.h>

namespace oncepay::test {

HttpServer::HttpServer(
    const std::function<void(const httplib::Request&, httplib::Response&)>& handler)
    : server_(std::make_unique<httplib::Server>()) {
  // A kept connection holds a thread, and three replicas keep 32 each. The size is fixed, because a
  // pool that grows can leave a burst of connections queued behind a held one.
  server_->new_task_queue = [] { return new httplib::ThreadPool(128); };
  server_->Get(".*", handler).Post(".*", handler).set_tcp_nodelay(true).set_keep_alive_timeout(1);
  if (!server_->bind_to_port("127.0.0.1", port_)) throw std::runtime_error("cannot serve HTTP");
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  server_->wait_until_ready();
}

HttpServer::~HttpServer() { server_->stop(); }

}  // namespace oncepay::test
