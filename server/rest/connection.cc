#include "rest/connection.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "absl/strings/match.h"
#include "base/limits.h"
#include "rest/problem.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Phase = Warden::Phase;
using Parser = http::request_parser<http::string_body>;

// Keeps a quiet stream open through proxies.
constexpr std::chrono::seconds kHeartbeat(15);
constexpr std::string_view kStreamHead =
    "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nCache-Control: no-store\r\n"
    "X-Accel-Buffering: no\r\nConnection: close\r\n\r\n";

std::string Render(const RestResponse& response, bool keep_alive, bool with_body = true) {
  std::string text = absl::StrCat(
      "HTTP/1.1 ", response.status, " ", PhraseOf(response.status),
      "\r\nContent-Type: ", response.content_type, "\r\nContent-Length: ", response.body.size() + 1,
      "\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\nConnection: ",
      keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers)
    absl::StrAppend(&text, "\r\n", name, ": ", value);
  text += "\r\n\r\n";
  if (with_body) absl::StrAppend(&text, response.body, "\n");
  return text;
}

absl::Status Refusal(const boost::system::error_code& error) {
  if (error == http::error::header_limit)
    return HttpError("HEADERS_TOO_LARGE", "The URL and the headers may have 32 KiB together.");
  if (error == http::error::body_limit)
    return HttpError("BODY_TOO_LARGE", "The body may have 4 MiB.");
  return Malformed(absl::StrCat("The request is not HTTP/1.1: ", error.message(), "."));
}

class Connection final : public Exchange, public std::enable_shared_from_this<Connection> {
 public:
  Connection(const HttpFront& front, const asio::any_io_executor& strand, int socket, Ssl ssl,
             std::string peer)
      : front_(front),
        strand_(strand),
        peer_(std::move(peer)),
        socket_(strand, socket, std::move(ssl)),
        ward_(front.warden, socket),
        doorbell_(strand) {}

  asio::awaitable<void> Run() {
    while (co_await ServeOne()) {
    }
    // Closing with bytes unread would reset the connection, and lose the last answer.
    ward_.Enter(Phase::kClosing);
    socket_.EndWriting();
    do unread_.clear();
    while (co_await socket_.Read(unread_) && !ward_.HasTimedOut());
  }

 private:
  struct Output {
    std::string text;
    // Null for an exchange's last.
    absl::AnyInvocable<void(bool)> then;
  };

  // Whether to go on.
  asio::awaitable<bool> ServeOne() {
    ward_.Enter(Phase::kIdle);
    unread_.shrink_to_fit();
    if (unread_.empty() && !co_await socket_.Read(unread_)) co_return false;
    Parser parser;
    if (const absl::Status read = co_await ReadRequest(parser); !read.ok()) {
      if (!absl::IsCancelled(read)) co_await Write(Render(ToProblem(read), /*keep_alive=*/false));
      co_return false;
    }
    ward_.Enter(Phase::kWorking);
    auto& message = parser.get();
    std::vector<std::string> names;
    for (const auto& field : message) names.push_back(absl::AsciiStrToLower(field.name_string()));
    RestRequest request{message.method_string(), message.target(), {}, std::move(message.body())};
    for (const auto& field : message)
      request.headers.emplace_back(names[request.headers.size()], field.value());
    keep_alive_ = message.keep_alive() && absl::Now() - opened_ < front_.max_connection_age;
    is_head_ = request.method == "HEAD";
    front_.gateway.Serve(std::move(request), *this);
    co_return co_await WriteAnswer() && keep_alive_;
  }

  // CANCELLED if the caller has gone.
  asio::awaitable<absl::Status> ReadRequest(Parser& parser) {
    ward_.Enter(Phase::kReading);
    parser.header_limit(limits::kHeaderBytes);
    parser.body_limit(limits::kRequestBytes);
    for (size_t taken = 0; !parser.is_done();) {
      const bool had_head = parser.is_header_done();
      boost::system::error_code error;
      const size_t used = parser.put(asio::buffer(unread_), error);
      unread_.erase(0, used);
      if (error && error != http::error::need_more) co_return Refusal(error);
      ward_.Hold((taken += used) + unread_.size());
      if (parser.is_done() || (!error && !unread_.empty())) continue;
      if (!had_head && parser.is_header_done() &&
          absl::EqualsIgnoreCase(parser.get()[http::field::expect], "100-continue"))
        co_await socket_.Write("HTTP/1.1 100 Continue\r\n\r\n");
      const bool has_more = co_await socket_.Read(unread_);
      if (ward_.HasTimedOut())
        co_return HttpError("REQUEST_TIMEOUT", "The request did not arrive whole within 30 s.");
      if (!has_more) co_return absl::CancelledError();
    }
    // The parser would take it for a request with no body, and so a capture of part for one of all.
    if (parser.get().contains(http::field::transfer_encoding) &&
        !absl::EqualsIgnoreCase(parser.get()[http::field::transfer_encoding], "chunked"))
      co_return Malformed("The only Transfer-Encoding that is understood is chunked.");
    co_return absl::OkStatus();
  }

  // Returns only once the gateway has let go, even if the caller has gone.
  asio::awaitable<bool> WriteAnswer() {
    for (bool ok = true, has_begun = false;; has_begun = true) {
      while (!output_) {
        doorbell_.expires_after(kHeartbeat);
        co_await doorbell_.async_wait(asio::as_tuple(asio::use_awaitable));
        if (!output_ && has_begun) ok = ok && co_await Write(":\n\n");
      }
      Output output = *std::exchange(output_, std::nullopt);
      ok = ok && co_await Write(std::move(output.text));
      if (!output.then) co_return ok;
      output.then(ok);
    }
  }

  asio::awaitable<bool> Write(std::string text) {
    ward_.Enter(Phase::kWriting);
    ward_.Hold(text.size());
    const bool ok = co_await socket_.Write(text);
    ward_.Enter(Phase::kWorking);
    co_return ok;
  }

  void Post(Output output) {
    asio::post(strand_, [self = shared_from_this(), output = std::move(output)]() mutable {
      self->output_ = std::move(output);
      self->doorbell_.cancel();
    });
  }

  std::vector<std::string> PeerUris() const override { return socket_.PeerUris(); }
  bool HasCallerGone() const override { return socket_.HasPeerGone(); }
  void NoteAuthenticated(std::string_view user) override {
    front_.connections.NoteAuthenticated(peer_, user);
  }

  void Respond(RestResponse response) override {
    keep_alive_ = keep_alive_ && !front_.warden.IsDraining();
    Post({Render(response, keep_alive_, !is_head_)});
  }
  void Stream(std::string text, absl::AnyInvocable<void(bool)> then) override {
    keep_alive_ = false;
    Post({absl::StrCat(std::exchange(is_streaming_, true) ? "" : kStreamHead, text),
          std::move(then)});
  }
  void EndStream(std::string text) override { Post({std::move(text)}); }

  const HttpFront& front_;
  const asio::any_io_executor strand_;
  const std::string peer_;
  const absl::Time opened_ = absl::Now();
  Socket socket_;
  Warden::Ward ward_;
  std::string unread_;
  // Between Gateway::Serve and the last output, these three are the gateway's.
  bool keep_alive_ = false;
  bool is_head_ = false;
  bool is_streaming_ = false;
  std::optional<Output> output_;
  asio::steady_timer doorbell_;
};

}  // namespace

void ServeConnection(const HttpFront& front, const asio::any_io_executor& strand, int socket,
                     Ssl ssl, std::string peer) {
  auto connection =
      std::make_shared<Connection>(front, strand, socket, std::move(ssl), std::move(peer));
  asio::co_spawn(strand, connection->Run(), [connection](const std::exception_ptr& failure) {
    if (failure) Log(Level::kError, "an HTTP connection failed");
  });
}

}  // namespace oncepay
