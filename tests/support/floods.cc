#include "support/floods.h"

#include <arpa/inet.h>
#include <sys/resource.h>
#include <unistd.h>

#include "absl/time/clock.h"
#include "support/api.h"

namespace oncepay::test {

IdleConnections::IdleConnections(int port, int count) {
  using namespace std::string_view_literals;  // NOLINT(google-build-using-namespace)
  // The preface, empty settings, and the acknowledgement of the server's.
  constexpr std::string_view kGreeting =
      "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0\0\0\0\4\1\0\0\0\0"sv;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  for (int i = 0; i < count; ++i) {
    const int opened = sockets_.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (connect(opened, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw std::runtime_error("cannot open a connection");
    send(opened, kGreeting.data(), kGreeting.size(), MSG_NOSIGNAL);
  }
}

IdleConnections::~IdleConnections() {
  for (const int socket : sockets_) close(socket);
}

StalledCalls::StalledCalls(const std::string& address, const std::string& method, int count) {
  std::optional<grpc::GenericStub> stub;
  for (int i = 0; i < count; ++i) {
    if (i % 2000 == 0) stub.emplace(Api(address).channel());
    contexts_.emplace_back().set_deadline(absl::ToChronoTime(absl::Now() + absl::Minutes(2)));
    calls_.emplace_back(stub->PrepareCall(&contexts_.back(), method, &queue_))->StartCall(this);
    void* tag = nullptr;
    bool ok = false;
    queue_.Next(&tag, &ok);
  }
}

StalledCalls::~StalledCalls() {
  for (grpc::ClientContext& context : contexts_) context.TryCancel();
  calls_.clear();
}

}  // namespace oncepay::test
