#include "support/tcp_proxy.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <deque>

#include "absl/time/clock.h"
#include "support/process.h"

namespace oncepay::test {
namespace {

int NewSocket(int port, int (*action)(int, const sockaddr*, socklen_t)) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const int created = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(created, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (action(created, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    shutdown(created, SHUT_RDWR);
  return created;
}

// One end of a connection, and what the other end has sent for it.
struct End {
  int socket;
  std::string unsent;
  bool closed = false;
  std::deque<std::pair<absl::Time, std::string>> delayed;
};

void Pump(End& from, End& to, absl::Duration delay = absl::ZeroDuration()) {
  std::array<char, 65536> buffer;
  if (to.unsent.empty()) {
    const ssize_t received = recv(from.socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (received > 0)
      to.delayed.emplace_back(absl::Now() + delay, std::string(buffer.data(), received));
    from.closed |= received == 0 || (received < 0 && errno != EAGAIN);
  }
  for (; !to.delayed.empty() && to.delayed.front().first <= absl::Now(); to.delayed.pop_front())
    to.unsent += to.delayed.front().second;
  if (to.unsent.empty()) return;
  const ssize_t sent =
      send(to.socket, to.unsent.data(), to.unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) to.unsent.erase(0, sent);
  to.closed |= sent < 0 && errno != EAGAIN;
}

}  // namespace

TcpProxy::TcpProxy(int target_port) : port_(FreePort()) {
  const int listener = NewSocket(port_, bind);
  if (listen(listener, SOMAXCONN) != 0) throw std::runtime_error("the proxy cannot listen");
  thread_ =
      std::jthread([=, this](const std::stop_token& stop) { Run(stop, listener, target_port); });
}

void TcpProxy::Cut() {
  cut_ = true;
  cut_.wait(true);
}

void TcpProxy::Run(const std::stop_token& stop, int listener, int target_port) {
  std::vector<std::pair<End, End>> links;
  for (bool stopping = false; !stopping;) {
    std::vector<pollfd> waits = {{listener, POLLIN}};
    for (const auto& [client, server] : links) {
      waits.push_back({stalled_ ? -1 : client.socket, POLLIN});
      waits.push_back({stalled_ || answers_held_ ? -1 : server.socket, POLLIN});
    }
    poll(waits.data(), waits.size(), delay_microseconds_ > 0 ? 1 : 10);
    for (size_t i = 0; i < links.size() && !stalled_; ++i) {
      auto& [client, server] = links[i];
      if (waits[(2 * i) + 1].revents != 0 || !server.unsent.empty() || !server.delayed.empty())
        Pump(client, server, absl::Microseconds(delay_microseconds_.load()));
      if (!answers_held_ && (waits[(2 * i) + 2].revents != 0 || !client.unsent.empty()))
        Pump(server, client);
    }
    if (waits.front().revents != 0)
      links.push_back(
          {{accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)}, {NewSocket(target_port, connect)}});
    stopping = stop.stop_requested();
    const bool cutting = cut_ || stopping;
    std::erase_if(links, [&](const auto& link) {
      if (!cutting && !link.first.closed && !link.second.closed) return false;
      close(link.first.socket);
      close(link.second.socket);
      return true;
    });
    if (cutting) {
      cut_ = false;
      cut_.notify_all();
    }
  }
  close(listener);
}

}  // namespace oncepay::test
