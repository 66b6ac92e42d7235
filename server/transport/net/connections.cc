#include "transport/net/connections.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/limits.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"
#include "transport/net/memory.h"

namespace oncepay {
namespace {

// A new connection is spared for this long, unless there are more like it than this.
constexpr absl::Duration kTimeToAuthenticate = absl::Seconds(2);
constexpr size_t kNewcomers = 256;

// Strangers who stay even while memory is short.
constexpr size_t kAlwaysSpared = 64;
constexpr size_t kShedAtOnce = 32;

void Switch(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

// The host and the port, in numbers.
std::pair<std::string, std::string> NameOf(const sockaddr_storage& address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(reinterpret_cast<const sockaddr*>(&address), size, host.data(), host.size(),
              port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {std::string(absl::StripPrefix(host.data(), "::ffff:")), port.data()};
}

std::string PeerOf(const sockaddr_storage& address, socklen_t size) {
  const auto [host, port] = NameOf(address, size);
  return host.find(':') == std::string::npos ? absl::StrCat("ipv4:", host, ":", port)
                                             : absl::StrCat("ipv6:%5B", host, "%5D:", port);
}

// A connection of either transport takes two descriptors, and outgoing ones need some too.
size_t MostConnections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 32768));
  setrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur / 5;
}

}  // namespace

Connections::Connections(size_t most, bool is_counted)
    : most_(std::min(most, MostConnections())), is_counted_(is_counted) {}

Connections::~Connections() {
  StopListening();
  for (const auto& [peer, open] : open_) close(open.socket);
}

absl::StatusOr<Address> Connections::Listen(Address address, std::string_view flag) {
  const size_t earlier = listeners_.size();
  const auto bind_all = [&](const std::string& host) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(host.c_str(), "0", &hints, &found) != 0) return EADDRNOTAVAIL;
    int error = 0;
    for (const addrinfo* each = found; each != nullptr && error != EADDRINUSE;
         each = each->ai_next) {
      // The port lies at the same place in both families.
      reinterpret_cast<sockaddr_in*>(each->ai_addr)->sin_port = htons(address.port);
      const int listener = socket(each->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
      Switch(listener, SOL_SOCKET, SO_REUSEADDR, 1);
      Switch(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
      sockaddr_storage bound{};
      socklen_t size = sizeof bound;
      if (bind(listener, each->ai_addr, each->ai_addrlen) == 0 &&
          listen(listener, SOMAXCONN) == 0 &&
          getsockname(listener, reinterpret_cast<sockaddr*>(&bound), &size) == 0) {
        address.port = std::stoi(NameOf(bound, size).second);
        listeners_.push_back(listener);
      } else {
        // A hosts file may list one address twice.
        error = listeners_.size() == earlier ? errno : 0;
        close(listener);
      }
    }
    freeaddrinfo(found);
    return listeners_.size() == earlier ? error : 0;
  };
  // Every interface means both families, where the machine has both.
  const bool is_any = address.IsAny();
  int error = bind_all(is_any ? "::" : address.host);
  if (is_any && error != 0 && error != EADDRINUSE) error = bind_all("0.0.0.0");
  if (error == 0) return address;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot listen on ", address.ToString(),
                   ": the port is in use or the address is not this machine's; change ", flag));
}

void Connections::Start(Serve serve) {
  thread_ = std::jthread([this, serve = std::move(serve)](const std::stop_token& stop) {
    std::vector<pollfd> waits;
    waits.reserve(listeners_.size());
    for (const int listener : listeners_) waits.push_back({listener, POLLIN});
    bool is_crowded = false;
    for (absl::Time swept, weighed; !stop.stop_requested();) {
      poll(waits.data(), waits.size(), is_crowded ? 10 : 100);
      if (absl::AbsDuration(absl::Now() - weighed) > absl::Milliseconds(2)) {
        is_crowded = ShedIfMemoryIsShort();
        weighed = absl::Now();
      }
      if (absl::AbsDuration(absl::Now() - swept) > absl::Milliseconds(100)) {
        swept = absl::Now();
        const absl::MutexLock lock(mutex_);
        ForgetClosed();
      }
      for (const pollfd& wait : waits) {
        if (wait.revents != 0) Accept(wait.fd, serve);
      }
    }
  });
}

void Connections::StopListening() {
  thread_.request_stop();
  for (const int listener : listeners_) shutdown(listener, SHUT_RDWR);
  thread_ = {};
  for (const int listener : std::exchange(listeners_, {})) close(listener);
}

void Connections::Accept(int listener, const Serve& serve) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  const int socket =
      accept4(listener, reinterpret_cast<sockaddr*>(&address), &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  // Out of descriptors, the listener would stay readable.
  if (socket < 0) return absl::SleepFor(absl::Milliseconds(1));
  Switch(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  // The kernel would otherwise keep megabytes for each caller who does not read.
  Switch(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 32 << 10);
  const std::string peer = PeerOf(address, size);
  {
    const absl::MutexLock lock(mutex_);
    if (open_.size() >= most_) Evict("too many connections; closing one");
    const Open open{fcntl(socket, F_DUPFD_CLOEXEC, 0), std::nullopt, absl::Now()};
    const auto [entry, is_new] = open_.try_emplace(peer, open);
    if (!is_new) close(std::exchange(entry->second, open).socket);
  }
  serve(socket, peer);
}

// A shutdown shows on the duplicate.
void Connections::ForgetClosed() {
  std::vector<pollfd> sockets;
  sockets.reserve(open_.size());
  for (const auto& [peer, open] : open_) sockets.push_back({open.socket, POLLRDHUP});
  poll(sockets.data(), sockets.size(), 0);
  auto entry = open_.begin();
  for (const pollfd& socket : sockets) {
    const auto current = entry++;
    if (socket.revents == 0) continue;
    close(socket.fd);
    open_.erase(current);
  }
  if (is_counted_)
    metrics::AddConnections(std::ssize(open_) - std::exchange(counted_, std::ssize(open_)));
}

void Connections::Evict(std::string_view why) {
  absl::flat_hash_map<std::optional<size_t>, size_t> counts;
  for (const auto& [peer, open] : open_) ++counts[open.user];
  const size_t strangers = counts[std::nullopt];
  const auto rank = [&](const auto& entry) {
    return std::pair(SIZE_MAX - counts[entry->second.user], entry->second.last_used);
  };
  auto stranger = open_.end();
  auto idlest = open_.end();
  for (auto entry = open_.begin(); entry != open_.end(); ++entry) {
    auto& first = entry->second.user ? idlest : stranger;
    if (first == open_.end() || rank(entry) < rank(first)) first = entry;
  }
  const bool spare_strangers =
      strangers == 0 || (idlest != open_.end() && strangers <= kNewcomers &&
                         absl::Now() - stranger->second.last_used < kTimeToAuthenticate);
  Close(spare_strangers ? idlest : stranger, why);
}

bool Connections::ShedIfMemoryIsShort() {
  constexpr std::string_view kWhy = "memory is short; closing a connection";
  bool has_many_strangers = false;
  {
    const absl::MutexLock lock(mutex_);
    const auto is_stranger = [](const auto& entry) { return !entry.second.user; };
    has_many_strangers = std::cmp_greater(std::ranges::count_if(open_, is_stranger), kAlwaysSpared);
    if (!has_many_strangers && open_.size() <= kNewcomers) return false;
  }
  if (!UsesMoreMemoryThan(has_many_strangers ? kMemoryForStrangers : kMemoryForIdleConnections))
    return true;
  const absl::MutexLock lock(mutex_);
  for (size_t i = 0; !has_many_strangers && i < kShedAtOnce && open_.size() > kNewcomers; ++i)
    Evict(kWhy);
  std::vector<Entry> strangers;
  for (auto entry = open_.begin(); entry != open_.end(); ++entry) {
    if (!entry->second.user) strangers.push_back(entry);
  }
  // Newest first.
  std::ranges::sort(strangers, std::greater(), [](Entry entry) { return entry->second.last_used; });
  for (size_t i = kAlwaysSpared; i < strangers.size(); ++i) Close(strangers[i], kWhy);
  return true;
}

void Connections::Close(Entry victim, std::string_view why) {
  const char* what = victim->second.user ? "idle_connection" : "unauthenticated_connection";
  metrics::CountEviction(what);
  Log(Level::kWarning, why, {{"reason", what}, {"peer", victim->first}});
  // A reset. After only a shutdown, the transport would still read all that has come.
  const sockaddr nowhere{AF_UNSPEC};
  std::ignore = connect(victim->second.socket, &nowhere, sizeof nowhere);
  shutdown(victim->second.socket, SHUT_RDWR);
  close(victim->second.socket);
  open_.erase(victim);
}

void Connections::NoteAuthenticated(std::string_view peer, std::string_view user) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(mutex_);
  if (const auto entry = open_.find(peer); entry != open_.end())
    entry->second = {entry->second.socket, absl::HashOf(user), now};
}

}  // namespace oncepay
