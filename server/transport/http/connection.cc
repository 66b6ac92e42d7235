#include "transport/http/connection.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/limits.h"
#include "telemetry/log.h"
#include "transport/http/framing.h"
#include "transport/http/problem.h"
#include "transport/net/transfer.h"

namespace oncepay {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Phase = Timeouts::Phase;

// Keeps a quiet stream open through proxies.
constexpr std::chrono::seconds kHeartbeat(15);

class Connection final : public Exchange, public std::enable_shared_from_this<Connection> {
 public:
  Connection(const HttpFront& front, const asio::any_io_executor& strand, int socket, Ssl ssl,
             std::string peer)
      : front_(front),
        strand_(strand),
        peer_(std::move(peer)),
        socket_(strand, socket, std::move(ssl)),
        timer_(front.timeouts, socket),
        transfer_([socket] { shutdown(socket, SHUT_RDWR); }),
        doorbell_(strand) {}

  asio::awaitable<void> Run() {
    while (co_await ServeOne()) {
    }
    // Closing with bytes unread would reset the connection, and lose the last answer.
    timer_.Enter(Phase::kClosing);
    socket_.EndWriting();
    do std::string().swap(unread_);
    while (!transfer_.WasCutOff() && co_await socket_.Read(unread_) && !timer_.HasTimedOut());
  }

 private:
  struct Output {
    std::string text;
    // Null for an exchange's last.
    absl::AnyInvocable<void(bool)> then;
  };

  // Whether to go on.
  asio::awaitable<bool> ServeOne() {
    if (!co_await AwaitRequest()) co_return false;
    auto parser = std::make_unique<Parser>();
    const absl::Status read = co_await ReadRequest(*parser);
    transfer_.Release();
    auto& message = parser->get();
    is_head_ = message.method() == http::verb::head;
    if (!read.ok()) {
      parser.reset();
      if (!absl::IsCancelled(read))
        co_await Write(Render(ToProblem(read), /*keep_alive=*/false, !is_head_));
      co_return false;
    }
    timer_.Enter(Phase::kWorking);
    unread_.shrink_to_fit();
    std::vector<std::string> names;
    for (const auto& field : message) names.push_back(absl::AsciiStrToLower(field.name_string()));
    RestRequest request{message.method_string(), message.target(), {}, std::move(message.body())};
    for (const auto& field : message)
      request.headers.emplace_back(names[request.headers.size()], field.value());
    keep_alive_ = message.keep_alive() && !IsTooOld();
    // A page's visitor has passed no admission, so must hold nothing while it waits.
    if (!front_.gateway.Serve(std::move(request), *this)) {
      parser.reset();
      std::vector<std::string>().swap(names);
    }
    co_return co_await WriteAnswer() && keep_alive_;
  }

  // Passes over empty lines, which some clients send after a body.
  asio::awaitable<bool> AwaitRequest() {
    timer_.Enter(Phase::kIdle);
    while (unread_.erase(0, unread_.find_first_not_of("\r\n")).empty()) {
      unread_.shrink_to_fit();
      if (!co_await socket_.Read(unread_)) co_return false;
    }
    co_return true;
  }

  // CANCELLED if the caller has gone.
  asio::awaitable<absl::Status> ReadRequest(Parser& parser) {
    timer_.Enter(Phase::kReading);
    parser.header_limit(limits::kHeaderBytes);
    parser.body_limit(limits::kRequestBytes);
    for (size_t taken = 0;;) {
      const bool had_head = parser.is_header_done();
      boost::system::error_code error;
      const size_t used = parser.put(asio::buffer(unread_), error);
      unread_.erase(0, used);
      taken += used;
      if (error && error != http::error::need_more) co_return Refusal(error);
      const bool is_head_new = !had_head && parser.is_header_done();
      if (const absl::Status head = is_head_new ? CheckHead(parser) : absl::OkStatus(); !head.ok())
        co_return head;
      if (!parser.is_done() && !error && !unread_.empty()) continue;
      const size_t fields = std::distance(parser.get().begin(), parser.get().end());
      if (fields > kMostHeaders) co_return Refusal(http::error::header_limit);
      if (parser.is_done()) co_return absl::OkStatus();
      transfer_.Hold(Transfer::kRequest, taken + unread_.capacity() + (fields * kHeaderOverhead));
      if (is_head_new && ExpectsContinue(parser))
        co_await socket_.Write("HTTP/1.1 100 Continue\r\n\r\n");
      const bool has_more = !transfer_.WasCutOff() && co_await socket_.Read(unread_);
      if (timer_.HasTimedOut())
        co_return HttpError("REQUEST_TIMEOUT", "The request did not arrive whole within 30 s.");
      if (!has_more) co_return absl::CancelledError();
    }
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
      transfer_.Release();
      if (!output.then) co_return ok;
      output.then(ok && !is_head_);
    }
  }

  asio::awaitable<bool> Write(std::string text) {
    timer_.Enter(Phase::kWriting);
    const bool ok = co_await socket_.Write(text);
    timer_.Enter(Phase::kWorking);
    co_return ok;
  }

  void Post(Output output) {
    transfer_.Hold(Transfer::kAnswer, output.text.size());
    asio::post(strand_, [self = shared_from_this(), output = std::move(output)]() mutable {
      self->output_ = std::move(output);
      self->doorbell_.cancel();
    });
  }

  std::vector<std::string> PeerUris() const override { return socket_.PeerUris(); }
  bool HasCallerGone() const override { return socket_.HasPeerGone(); }
  bool IsTooOld() const override { return absl::Now() - opened_ >= front_.max_connection_age; }
  std::string_view scheme() const override { return socket_.has_tls() ? "https" : "http"; }
  void NoteAuthenticated(std::string_view user) override {
    front_.connections.NoteAuthenticated(peer_, user);
  }

  void Respond(RestResponse response) override {
    keep_alive_ = keep_alive_ && !front_.timeouts.IsDraining();
    Post({Render(response, keep_alive_, !is_head_)});
  }
  void Stream(std::string text, absl::AnyInvocable<void(bool)> then) override {
    keep_alive_ = false;
    if (is_head_) text.clear();
    if (!std::exchange(is_streaming_, true)) text.insert(0, RenderStreamHead());
    Post({std::move(text), std::move(then)});
  }
  void EndStream(std::string text) override { Post({is_head_ ? "" : std::move(text)}); }

  const HttpFront& front_;
  const asio::any_io_executor strand_;
  const std::string peer_;
  const absl::Time opened_ = absl::Now();
  Socket socket_;
  Timeouts::Timer timer_;
  Transfer transfer_;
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
