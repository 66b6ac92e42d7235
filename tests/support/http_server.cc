#include "support/http_server.h"

#include <httplib.h>

#include "absl/strings/ascii.h"

namespace oncepay::test {

HttpServer::HttpServer(const std::function<std::optional<Response>(Request)>& handler)
    : server_(std::make_unique<httplib::Server>()) {
  const auto serve = [handler](const httplib::Request& in, httplib::Response& out) {
    Request request{in.method, in.path, {}, {}, in.body};
    std::map<std::string, int> counts;
    for (const auto& [name, value] : in.params) {
      std::string numbered = name;
      if (name.ends_with("[]")) numbered.insert(name.size() - 1, std::to_string(counts[name]++));
      request.parameters[numbered] = value;
    }
    for (const auto& [name, value] : in.headers)
      request.headers[absl::AsciiStrToLower(name)] = value;
    if (const std::optional<Response> response = handler(std::move(request))) {
      out.status = response->status;
      for (const auto& [name, value] : response->headers) out.set_header(name, value);
      if (!response->is_endless) return out.set_content(response->json, response->content_type);
      out.set_chunked_content_provider("application/json",
                                       [text = response->json](size_t, httplib::DataSink& sink) {
                                         return sink.write(text.data(), text.size());
                                       });
    } else {
      out.set_content_provider(1, "application/json",
                               [](size_t, size_t, httplib::DataSink&) { return false; });
    }
  };
  // A kept connection holds a thread, and three replicas keep 81 each. The size is fixed, because a
  // pool that grows can leave a burst of connections queued behind a held one.
  server_->new_task_queue = [] { return new httplib::ThreadPool(288); };
  server_->Get(".*", serve).Post(".*", serve).Patch(".*", serve).Delete(".*", serve);
  server_->set_tcp_nodelay(true).set_keep_alive_timeout(1);
  if (!server_->bind_to_port("127.0.0.1", port_)) throw std::runtime_error("cannot serve HTTP");
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  server_->wait_until_ready();
}

HttpServer::~HttpServer() { server_->stop(); }

}  // namespace oncepay::test
