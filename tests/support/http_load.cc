#include "support/http_load.h"

#include <arpa/inet.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "absl/time/clock.h"
#include "base/json.h"

namespace oncepay::test {
namespace {

sockaddr_in Loopback(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

// Sockets on which one message comes at a time.
class Sockets {
 public:
  ~Sockets() {
    for (const auto& [socket, text] : unread_) close(socket);
    close(epoll_);
  }

  void Add(int socket) {
    epoll_event event{EPOLLIN, {.fd = socket}};
    epoll_ctl(epoll_, EPOLL_CTL_ADD, socket, &event);
    unread_[socket];
  }

  // Gives `handle` each socket with its whole message, or with none if it is `listener`.
  void Poll(int listener, absl::FunctionRef<void(int, std::string_view)> handle) {
    std::array<epoll_event, 256> events;
    for (int i = epoll_wait(epoll_, events.data(), events.size(), 100); i-- > 0;) {
      const int socket = events.at(i).data.fd;
      if (socket == listener || Read(socket)) handle(socket, std::exchange(unread_[socket], {}));
    }
  }

 private:
  bool Read(int socket) {
    std::array<char, 8192> bytes;
    const ssize_t count = recv(socket, bytes.data(), bytes.size(), 0);
    if (count <= 0) {
      close(socket);
      unread_.erase(socket);
      return false;
    }
    const std::string& text = unread_[socket].append(bytes.data(), count);
    const size_t head = text.find("\r\n\r\n");
    return head != std::string::npos &&
           text.size() >= head + 4 + std::stoul(text.substr(text.find("Content-Length:") + 15, 9));
  }

  const int epoll_ = epoll_create1(EPOLL_CLOEXEC);
  std::map<int, std::string> unread_;
};

}  // namespace

LoadResult GenerateOverHttp(const Load& load, int port) {
  std::string body;
  Must(google::protobuf::json::MessageToJsonString(load.request, &body));
  const absl::Time warm = absl::Now() + load.duration / 4;
  const absl::Time end = absl::Now() + load.duration;
  int64_t sent = 0;
  const auto start = [&](int socket) {
    Metadata headers = load.users[sent % load.users.size()];
    headers.insert({{"Content-Type", "application/json"},
                    {"Idempotency-Key", absl::StrCat("load-", load.first_number + sent++)}});
    const std::string request = RenderRequest("POST /v1/payments", headers, body);
    send(socket, request.data(), request.size(), MSG_NOSIGNAL);
  };
  Sockets sockets;
  const sockaddr_in address = Loopback(port);
  for (int i = 0; i < load.in_flight; ++i) {
    const int opened = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    sockets.Add(opened);
    if (connect(opened, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw std::runtime_error("cannot connect");
    start(opened);
  }
  LoadResult result;
  for (int64_t answered = 0; answered < sent;) {
    if (absl::Now() > end + absl::Minutes(1)) throw std::runtime_error("calls went unanswered");
    sockets.Poll(-1, [&](int socket, std::string_view answer) {
      ++answered;
      answer.starts_with("HTTP/1.1 201") ? ++result.created
                                         : ++result.errors[std::string(answer.substr(0, 12))];
      const absl::Time now = absl::Now();
      if (now >= warm && now < end) result.per_second += 1 / absl::ToDoubleSeconds(end - warm);
      if (now < end) start(socket);
    });
  }
  return result;
}

Sink::Sink() {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = Loopback(port_);
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0)
    throw std::runtime_error("cannot listen");
  thread_ = std::jthread([this, listener](const std::stop_token& stop) {
    constexpr std::string_view kAnswer = "HTTP/1.1 204 No Content\r\n\r\n";
    Sockets sockets;
    sockets.Add(listener);
    while (!stop.stop_requested()) {
      sockets.Poll(listener, [&](int socket, std::string_view /*request*/) {
        if (socket == listener)
          return sockets.Add(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
        ++requests_;
        send(socket, kAnswer.data(), kAnswer.size(), MSG_NOSIGNAL);
      });
    }
  });
}

}  // namespace oncepay::test
