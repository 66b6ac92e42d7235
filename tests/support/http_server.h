#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "support/process.h"

namespace httplib {
class Server;
}

namespace oncepay::test {

// Gives every GET, POST, PATCH and DELETE on a loopback port to one handler.
class HttpServer {
 public:
  struct Request {
    std::string method;
    std::string path;
    // From the query or the form. Each name[] is given a number: name[0], name[1].
    std::map<std::string, std::string> parameters;
    // With names in lower case.
    std::map<std::string, std::string> headers;
    std::string body;
  };
  struct Response {
    int status = 200;
    std::string json;
    std::map<std::string, std::string> headers;
    // Sends `json` again and again.
    bool is_endless = false;
    std::string content_type = "application/json";
  };

  // With no response, the connection is cut.
  explicit HttpServer(const std::function<std::optional<Response>(Request)>& handler);
  ~HttpServer();
  int port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }

 private:
  std::unique_ptr<httplib::Server> server_;
  const int port_ = FreePort();
  std::jthread thread_;
};

}  // namespace oncepay::test
