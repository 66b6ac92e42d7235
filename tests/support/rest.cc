#include "support/rest.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "google/api/annotations.pb.h"
#include "google/protobuf/json/json.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "http/url.h"

namespace oncepay::test {
namespace {

using google::protobuf::Message;

// The request line, and the body.
std::pair<std::string, std::string> Transcode(const Message& request) {
  const auto& type = *request.GetDescriptor();
  const auto& rule = type.file()
                         ->service(0)
                         ->FindMethodByName(absl::StripSuffix(type.name(), "Request"))
                         ->options()
                         .GetExtension(google::api::http);
  std::string text;
  Must(google::protobuf::json::MessageToJsonString(request, &text,
                                                   {.preserve_proto_field_names = true}));
  nlohmann::json fields = nlohmann::json::parse(text);
  std::string line = rule.has_get()    ? "GET " + rule.get()
                     : rule.has_post() ? "POST " + rule.post()
                                       : "DELETE " + rule.delete_();
  if (absl::StrReplaceAll({{"{id}", fields.value("id", "")}}, &line) > 0) fields.erase("id");
  if (rule.has_post()) return {line, fields.dump()};
  Form query;
  for (const auto& [name, value] : fields.items()) {
    if (!value.is_object()) {
      query.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
      continue;
    }
    for (const auto& [entry, word] : value.items())
      query.emplace_back(absl::StrCat(name, "[", entry, "]"), word.get<std::string>());
  }
  return {absl::StrCat(line, "?", EncodeForm(query)), ""};
}

grpc::Status ToStatus(const nlohmann::json& problem) {
  int code = 0;
  while (code < 16 && absl::StatusCodeToString(static_cast<absl::StatusCode>(code)) !=
                          problem["code"].get<std::string>())
    ++code;
  google::rpc::ErrorInfo info;
  info.set_reason(problem["reason"].get<std::string>());
  for (const auto& [name, value] : problem["metadata"].items())
    (*info.mutable_metadata())[name] = value;
  google::rpc::Status status;
  std::ignore = status.add_details()->PackFrom(info);
  return {static_cast<grpc::StatusCode>(code), problem["detail"], status.SerializeAsString()};
}

}  // namespace

std::string RestAnswer::outcome() const {
  std::string text =
      absl::StrCat(status, headers.contains("x-idempotent-replayed") ? " REPLAY" : "");
  if (status < 400) return text;
  const nlohmann::json problem = json();
  absl::StrAppend(&text, " ", problem["reason"].get<std::string>());
  for (const auto& field : problem["invalid_fields"])
    absl::StrAppend(&text, " ", field["field"].get<std::string>());
  return text;
}

std::string RenderRequest(std::string_view method_and_target, const Metadata& headers,
                          std::string_view body) {
  std::string text = absl::StrCat(method_and_target, " HTTP/1.1\r\nHost: oncepay\r\n");
  for (const auto& [name, value] : headers) absl::StrAppend(&text, name, ": ", value, "\r\n");
  return absl::StrCat(text, "Content-Length: ", body.size(), "\r\n\r\n", body);
}

RestConnection::RestConnection(int port, absl::Duration timeout)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval wait = absl::ToTimeval(std::max(timeout, absl::Microseconds(1)));
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket_, SOL_SOCKET, option, &wait, sizeof wait);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  std::ignore = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

RestConnection::~RestConnection() { close(socket_); }

RestConnection& RestConnection::Send(std::string_view bytes) {
  send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  return *this;
}

bool RestConnection::ReadMore() {
  std::array<char, 16384> bytes;
  ssize_t count = 0;
  do count = recv(socket_, bytes.data(), bytes.size(), 0);
  while (count < 0 && errno == EINTR);
  if (count > 0) unread_.append(bytes.data(), count);
  return count > 0;
}

std::optional<std::string> RestConnection::ReadThrough(std::string_view end) {
  while (unread_.find(end) == std::string::npos) {
    if (!ReadMore()) return std::nullopt;
  }
  std::string text = unread_.substr(0, unread_.find(end));
  unread_.erase(0, text.size() + end.size());
  return text;
}

RestAnswer RestConnection::Receive() {
  const std::optional<std::string> head = ReadThrough("\r\n\r\n");
  if (!head) return {};
  RestAnswer answer{std::stoi(head->substr(sizeof "HTTP/1.1"))};
  for (const std::string_view line : absl::StrSplit(*head, "\r\n")) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(line, absl::MaxSplits(": ", 1));
    answer.headers[absl::AsciiStrToLower(parts.first)] = parts.second;
  }
  const size_t size =
      answer.headers.contains("content-length") ? std::stoul(answer.headers["content-length"]) : 0;
  while (unread_.size() < size) {
    if (!ReadMore()) return {};
  }
  answer.body = unread_.substr(0, size);
  unread_.erase(0, size);
  return answer;
}

std::string RestConnection::NextEvent() {
  std::string event = ":";
  while (event.starts_with(':')) event = ReadThrough("\n\n").value_or("");
  return event;
}

grpc::Status CallOverHttp(int port, absl::Duration timeout, const Message& request,
                          Metadata& headers, Message& response) {
  const auto [line, body] = Transcode(request);
  headers.emplace("Content-Type", "application/json");
  const RestAnswer answer =
      RestConnection(port, timeout).Send(RenderRequest(line, headers, body)).Receive();
  headers = {answer.headers.begin(), answer.headers.end()};
  if (answer.status == 0) return {grpc::UNAVAILABLE, "no answer"};
  if (answer.status >= 400) return ToStatus(answer.json());
  Must(google::protobuf::json::JsonStringToMessage(answer.body, &response));
  return grpc::Status::OK;
}

}  // namespace oncepay::test
