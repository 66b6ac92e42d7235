#pragma once

#include <optional>
#include <string>

#include "http/client.h"
#include "support/process.h"

namespace oncepay::test {

// Sanitizers multiply a process's memory.
inline const bool kMemoryIsMeasurable = std::getenv("ONCEPAY_TEST_SANITIZED") == nullptr;

// For a Server's environment.
inline constexpr std::string_view kNoDefaultCurrency = "no default currency";
inline const Strings kWebhooksToLoopback = {
    "ONCEPAY_WEBHOOK_SIGNING_KEY=a signing key that is long enough",
    "ONCEPAY_WEBHOOK_ALLOW=127.0.0.1/32"};

// An `oncepayd serve` process. Unless `flags` say otherwise it migrates, believes x-user-id, uses
// the sandbox, serves HTTP too, and has JPY as its default currency.
class Server {
 public:
  explicit Server(std::string database_url, const Strings& flags = {}, Strings environment = {},
                  const std::string& program = "oncepayd");

  // For the next start.
  void SetProgram(const std::string& program) { arguments_.front() = program; }

  // On the same ports. Returns once it serves.
  void Start();
  bool IsStarted() const { return program_ != nullptr; }
  void Kill() { program_.reset(); }
  // Returns the exit code.
  int Terminate();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  int port() const { return port_; }
  int admin_port() const { return admin_port_; }
  int http_port() const { return http_port_; }
  Background& program() { return *program_; }
  HttpResponse Admin(std::string_view path) const;
  // Each returns once /readyz says so.
  void AwaitReady() const;
  void AwaitUnready(std::string_view cause = "") const;
  // The value of a series such as `oncepay_queue_depth`, or -1. The account that the flags
  // describe may be left out.
  double Metric(std::string_view series) const;
  int64_t PeakMemoryBytes() const;
  int64_t Threads() const;

 private:
  const int port_ = FreePort();
  const int admin_port_ = FreePort();
  const int http_port_ = FreePort();
  Strings arguments_;
  Strings environment_;
  std::unique_ptr<Background> program_;
};

}  // namespace oncepay::test
