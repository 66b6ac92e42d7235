// Both ends of a connection on loopback, with TLS or without.
#pragma once

#include <memory>
#include <string>
#include <thread>

#include "support/certificates.h"

struct ssl_st;
struct ssl_ctx_st;

namespace oncepay::test {

// A caller who sends bytes as they are given, and has almost no room for an answer. Once the server
// has closed the connection, its methods do nothing.
class RawCaller {
 public:
  // With a `protocol`, such as "h2", it shakes hands in TLS, and trusts anybody.
  explicit RawCaller(int port, std::string_view protocol = "");
  RawCaller(const RawCaller&) = delete;
  ~RawCaller();

  RawCaller& Send(std::string_view bytes);
  // Returns what it has read: little more than through `text`, or else all to the connection's end.
  std::string ReadThrough(std::string_view text);
  std::string ReadToEnd() { return ReadThrough("\xFF"); }
  bool AwaitText(std::string_view text) {
    return ReadThrough(text).find(text) != std::string::npos;
  }

 private:
  const int socket_;
  ssl_st* ssl_ = nullptr;
};

// Takes connections, and reads nothing.
class DeafListener {
 public:
  DeafListener();
  ~DeafListener();
  int port() const { return port_; }
  int socket() const { return socket_; }

 private:
  const int port_ = FreePort();
  const int socket_;
};

// Serves TLS in front of a plain server.
class TlsFront {
 public:
  // `url` is such as http://127.0.0.1:1234.
  TlsFront(const Certificate& shown, const std::string& url);
  ~TlsFront();
  std::string url() const { return "https://127.0.0.1:" + std::to_string(listener_.port()); }

 private:
  DeafListener listener_;
  const std::shared_ptr<ssl_ctx_st> context_;
  std::jthread thread_;
};

// The established connections that have `port` at this end.
struct PortUse {
  int connections = 0;
  int with_unread_bytes = 0;
};
PortUse UseOfPort(int port);

}  // namespace oncepay::test
