#include "support/floods.h"

#include <arpa/inet.h>
#include <sys/resource.h>
#include <unistd.h>

#include "absl/time/clock.h"
#include "support/api.h"

namespace oncepay::test {

void AllowManyFiles() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

IdleConnections::IdleConnections(int port, int count, std::string_view greeting) {
  AllowManyFiles();
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  for (int i = 0; i < count; ++i) {
    const int opened = sockets_.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (connect(opened, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw std::runtime_error("cannot open a connection");
    send(opened, greeting.data(), greeting.size(), MSG_NOSIGNAL);
  }
}

IdleConnections::~IdleConnections() {
  for (const int socket : sockets_) close(socket);
}

StalledCalls::StalledCalls(const std::string& address, const std::string& method, int count,
                           int most_open) {
  std::optional<grpc::GenericStub> stub;
  for (int i = 0; i < count; ++i) {
    AwaitEnded(std::max(i - most_open, 0));
    if (i % 2000 == 0) stub.emplace(Api(address).channel());
    contexts_.emplace_back().set_deadline(absl::ToChronoTime(absl::Now() + absl::Minutes(2)));
    calls_.emplace_back(stub->PrepareCall(&contexts_.back(), method, &queue_))->StartCall(this);
    while (!TakeEvent()) {
    }
    grpc::Status* status = &statuses_.emplace_back();
    calls_.back()->Finish(status, status);
  }
}

StalledCalls::~StalledCalls() {
  for (grpc::ClientContext& context : contexts_) context.TryCancel();
  AwaitEnded(calls_.size());
  calls_.clear();
}

void StalledCalls::AwaitEnded(size_t count) {
  while (ended_ < count) TakeEvent();
}

int StalledCalls::CountEndedWith(grpc::StatusCode code) const {
  return codes_.contains(code) ? codes_.at(code) : 0;
}

bool StalledCalls::TakeEvent() {
  void* tag = nullptr;
  bool ok = false;
  queue_.Next(&tag, &ok);
  if (tag == this) return true;
  ++ended_;
  ++codes_[static_cast<grpc::Status*>(tag)->error_code()];
  return false;
}

}  // namespace oncepay::test
