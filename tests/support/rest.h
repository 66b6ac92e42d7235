// HTTP as a caller with no library sees it.
#pragma once

#include <grpcpp/support/status.h>

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "google/protobuf/message.h"
#include "support/process.h"

namespace oncepay::test {

using Metadata = std::multimap<std::string, std::string>;

struct RestAnswer {
  // 0 if the connection ended, or the time ran out, first.
  int status = 0;
  // With names in lower case.
  std::map<std::string, std::string> headers;
  std::string body;

  nlohmann::json json() const { return nlohmann::json::parse(body); }
  // Such as "201", "201 REPLAY", or "422 INVALID_FIELD amount".
  std::string outcome() const;
};

std::string RenderRequest(std::string_view method_and_target, const Metadata& headers,
                          std::string_view body = "");

// To a loopback port. A failure to connect shows as an answer that never comes.
class RestConnection {
 public:
  explicit RestConnection(int port, absl::Duration timeout = absl::Minutes(1));
  RestConnection(const RestConnection&) = delete;
  ~RestConnection();

  RestConnection& Send(std::string_view bytes);
  // A stream's has only the head.
  RestAnswer Receive();
  // The next server-sent event that is not a comment; empty at the end.
  std::string NextEvent();

 private:
  std::optional<std::string> ReadThrough(std::string_view end);
  bool ReadMore();

  int socket_;
  std::string unread_;
};

// Calls the method that takes `request` at its google.api.http path. `headers` become the answer's.
grpc::Status CallOverHttp(int port, absl::Duration timeout,
                          const google::protobuf::Message& request, Metadata& headers,
                          google::protobuf::Message& response);

}  // namespace oncepay::test
