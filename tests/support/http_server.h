#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "support/process.h"

namespace httplib {
class Server;
struct Request;
struct Response;
}  // namespace httplib

namespace oncepay::test {

// Gives every GET and POST on a loopback port to one handler.
class HttpServer {
 public:
  explicit HttpServer(
      const std::function<void(const httplib::Request&, httplib::Response&)>& handler);
  ~HttpServer();
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }

 private:
  std::unique_ptr<httplib::Server> server_;
  const int port_ = FreePort();
  std::jthread thread_;
};

}  // namespace oncepay::test
