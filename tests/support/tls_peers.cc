#include "support/tls_peers.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace oncepay::test {
namespace {

int NewSocket() {
  // OpenSSL writes without MSG_NOSIGNAL.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const int made = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const timeval wait{.tv_sec = 60};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(made, SOL_SOCKET, option, &wait, sizeof wait);
  const int on = 1;
  setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return made;
}

bool AtLoopback(int (*action)(int, const sockaddr*, socklen_t), int socket, int port) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  return action(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void Relay(const std::stop_token& stop, SSL_CTX* context, int outer, int port) {
  const std::unique_ptr<SSL, void (*)(SSL*)> ssl(SSL_new(context), SSL_free);
  SSL_set_fd(ssl.get(), outer);
  const int inner = NewSocket();
  // A whole record fits, so none is left inside OpenSSL, where poll cannot see it.
  std::array<char, 16384> bytes;
  bool is_open = SSL_accept(ssl.get()) == 1 && AtLoopback(connect, inner, port);
  while (is_open && !stop.stop_requested()) {
    std::array<pollfd, 2> ends = {{{outer, POLLIN}, {inner, POLLIN}}};
    poll(ends.data(), ends.size(), 50);
    if (ends[0].revents != 0) {
      const int count = SSL_read(ssl.get(), bytes.data(), bytes.size());
      is_open = count > 0 && send(inner, bytes.data(), count, 0) == count;
    } else if (ends[1].revents != 0) {
      const int count = static_cast<int>(recv(inner, bytes.data(), bytes.size(), 0));
      is_open = count > 0 && SSL_write(ssl.get(), bytes.data(), count) == count;
    }
  }
  close(inner);
  close(outer);
}

}  // namespace

RawCaller::RawCaller(int port, std::string_view protocol) : socket_(NewSocket()) {
  const int room = 4096;
  setsockopt(socket_, SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
  if (!AtLoopback(connect, socket_, port)) throw std::runtime_error("cannot open a connection");
  if (protocol.empty()) return;
  static SSL_CTX* const context = SSL_CTX_new(TLS_client_method());
  ssl_ = SSL_new(context);
  const std::string offer = static_cast<char>(protocol.size()) + std::string(protocol);
  SSL_set_alpn_protos(ssl_, reinterpret_cast<const unsigned char*>(offer.data()), offer.size());
  SSL_set_fd(ssl_, socket_);
  SSL_connect(ssl_);
}

RawCaller::~RawCaller() {
  SSL_free(ssl_);
  close(socket_);
}

RawCaller& RawCaller::Send(std::string_view bytes) {
  ssl_ != nullptr ? SSL_write(ssl_, bytes.data(), static_cast<int>(bytes.size()))
                  : send(socket_, bytes.data(), bytes.size(), 0);
  return *this;
}

std::string RawCaller::ReadThrough(std::string_view text) {
  std::array<char, 512> bytes;
  std::string read;
  while (!absl::StrContains(read, text)) {
    const ssize_t count = ssl_ != nullptr ? SSL_read(ssl_, bytes.data(), bytes.size())
                                          : recv(socket_, bytes.data(), bytes.size(), 0);
    if (count <= 0) break;
    read.append(bytes.data(), count);
  }
  return read;
}

DeafListener::DeafListener() : socket_(NewSocket()) {
  if (!AtLoopback(bind, socket_, port_) || listen(socket_, SOMAXCONN) != 0)
    throw std::runtime_error("cannot listen");
}

DeafListener::~DeafListener() { close(socket_); }

TlsFront::TlsFront(const Certificate& shown, const std::string& url)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX_use_certificate_chain_file(context_.get(), shown.cert.c_str());
  SSL_CTX_use_PrivateKey_file(context_.get(), shown.key.c_str(), SSL_FILETYPE_PEM);
  thread_ = std::jthread([this, port = std::stoi(url.substr(url.rfind(':') + 1))] {
    std::list<std::jthread> relays;
    for (int outer = 0; (outer = accept4(listener_.socket(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;)
      relays.emplace_back(Relay, context_.get(), outer, port);
  });
}

TlsFront::~TlsFront() { shutdown(listener_.socket(), SHUT_RDWR); }

PortUse UseOfPort(int port) {
  PortUse use;
  const std::string table = ReadFile("/proc/net/tcp");
  const std::string end = absl::StrFormat(" 0100007F:%04X 0100007F:", port);
  for (size_t at = 0; (at = table.find(end, at + 1)) != std::string::npos;) {
    // The other port, the state, and the lengths of the two queues.
    const Strings fields = absl::StrSplit(table.substr(at + end.size(), 25), ' ');
    if (fields.at(1) != "01") continue;
    ++use.connections;
    use.with_unread_bytes += fields.at(2).ends_with(":00000000") ? 0 : 1;
  }
  return use;
}

}  // namespace oncepay::test
